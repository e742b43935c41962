#pragma once

#include <string>

#include "server/call.h"

namespace penstock::server {

// A flow's text, which need not be sound, or even YAML.
struct Draft {
  std::string id;
  std::string name;
  std::string text;
  int64_t revision = 0;
  std::string created;
  std::string updated;
  std::string updated_by;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Draft, id, name, text, revision, created, updated, updated_by)

// Throws an ApiError if the workspace has none with this id.
Draft find_draft(Server& server, const Workspace& workspace, const std::string& id);
// The one that the path names.
Draft find_draft(const Call& call);
// In the call's workspace. A name that is taken gets a number. For `saved`, see `keep_secrets`.
Draft create_draft(const Call& call, const std::string& name, const std::string& text, std::string_view saved = {});
// With its job and test session.
void delete_draft(Server& server, const Workspace& workspace, const std::string& id);

}  // namespace penstock::server
