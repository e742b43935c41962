#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/call.h"

namespace penstock::server {

// Takes each request under /api to its operation. The OpenAPI file gives the routes, roles, limits and schemas.
class Router {
 public:
  // Many threads call it at once. It fails by throwing.
  using Handler = std::function<Response(Call&)>;

  explicit Router(Server& owner);

  Server& server;

  void on(std::string_view operation_id, Handler handler);
  Response answer(const Request& request) const;

 private:
  struct Operation {
    std::string method;
    std::vector<std::string> path;
    const Json* description = nullptr;
    Handler handler;

    bool has_path(const std::vector<std::string>& given) const;
  };

  const Operation* find(const Request& request) const;
  [[noreturn]] void refuse_unknown(const Request& request) const;
  void read_query(const Json& description, Call& call) const;
  void read_body(const Json& description, Call& call) const;

  Json document_;
  std::vector<Operation> operations_;
};

}  // namespace penstock::server
