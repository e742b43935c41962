#pragma once

#include <optional>
#include <string>

#include "server/server.h"

namespace penstock::server {

// Gives a new server its first owner and workspace. Returns that owner for as long as no owner has a password.
std::optional<std::string> set_up_accounts(Server& server);
// The user's name as it is stored. Throws if there is none.
std::string user_or_first_owner(Server& server, const std::string& name);
// Logs its user in, once. It replaces any earlier one of theirs.
std::string issue_login_link(Server& server, const std::string& user);

// Throws if the name is taken.
void create_workspace(Server& server, const std::string& name);

// Keeps any folder that holds this file from being allowed. Throws if a workspace can reach it already.
void keep_key_from_flows(Server& server, const std::string& key_file);

// These are slow on purpose, and take turns, as each needs 64 MiB.
std::string hash_password(const std::string& password);
// It takes as long with no hash, so that time does not tell which users exist.
bool is_password(const std::string& password, const std::optional<std::string>& hash);

}  // namespace penstock::server
