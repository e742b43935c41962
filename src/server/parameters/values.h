#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/guard/contents.h"

// The values of drafts' parameters, all of which are sealed at rest.
namespace penstock::server {

// No value clears one.
using ValueChanges = std::vector<std::pair<std::string, std::optional<std::string>>>;

std::vector<ParameterValue> load_values(Server& server, const std::string& draft_id);
// `yaml` declares them. Sensitive ones are bound to where it sends them, once the others have their new values.
void change_values(Server& server, const Workspace& workspace, const std::string& draft_id, const std::string& yaml,
                   const ValueChanges& changes);
// Keeps the secrets that the text spells out as the draft's values, and returns the text without them. `saved` is the
// text that it replaces. Call it in the transaction that saves the result.
std::string keep_secrets(Server& server, const Workspace& workspace, const std::string& draft_id, std::string_view yaml,
                         std::string_view saved);
// All but the sensitive ones.
void copy_values(Server& server, const std::string& from_draft, const std::string& to_draft);

}  // namespace penstock::server
