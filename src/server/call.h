#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "server/accounts/credentials.h"
#include "server/api_error.h"
#include "server/http/http.h"
#include "server/json.h"
#include "server/server.h"

namespace penstock::server {

// A request that has passed its operation's checks of credential, role, size and schema.
struct Call {
  Server& server;
  const Request& request;
  Caller caller;
  Workspace workspace;     // If the path names one.
  Role role = Role::none;  // The caller's, in that workspace.
  std::map<std::string, std::string> path_values;
  Json query = Json::object();  // The declared parameters that were given or have a default, as their schemas' types.
  Json body = Json::object();   // If the operation takes JSON and nothing else. Defaults are filled in.
  uint64_t max_body = 0;

  const std::string& path(const std::string& name) const { return path_values.at(name); }
  // For an operation that takes other bytes. Both throw if they pass its limit, or stop short.
  void read_body(const std::function<void(std::string_view)>& receive) const;
  std::string read_body() const;
};

Response json_response(const Json& body, int status = 200);
inline Response created(const Json& body) { return json_response(body, 201); }
inline Response no_content() { return {}; }
// A file for the browser to save, never to show. Set `stream` on it for a long one.
Response download(std::string_view file_name, std::string bytes = {});

}  // namespace penstock::server
