#include <fmt/format.h>

#include "server/accounts/accounts.h"
#include "server/operations.h"
#include "server/router.h"

namespace penstock::server {
namespace {

Response list_users(Call& call) {
  Json users = call.server.store.all(
      "SELECT name, is_owner, password_hash IS NOT NULL AS has_password, created "
      "FROM users ORDER BY name");
  for (Json& user : users) user["has_password"] = user["has_password"] == 1;
  return json_response(users);
}

Response create_user(Call& call) {
  const auto name = call.body["name"].get<std::string>();
  const bool has_password = call.body.contains("password");
  const Json hash = has_password ? Json(hash_password(call.body["password"].get<std::string>())) : Json();
  if (call.server.store.run("INSERT OR IGNORE INTO users VALUES (?, ?, ?, ?)",
                            {name, hash, call.body.value("is_owner", false), now_text()}) == 0)
    throw ApiError(Status::conflict, fmt::format("There is a user '{}' already", name));
  return created({{"name", name}, {"link", has_password ? Json() : Json(issue_login_link(call.server, name))}});
}

// Runs a statement about the user that the path names, unless that would leave the server with no owner.
Response change_user(Call& call, std::string_view sql, Store::Values values) {
  Store& store = call.server.store;
  store.transaction([&] {
    user_or_first_owner(call.server, call.path("user"));
    store.run(sql, values);
    if (!store.first("SELECT 1 FROM users WHERE is_owner"))
      throw ApiError(Status::conflict, "The server needs an owner", "Make another user one first.");
  });
  return no_content();
}

}  // namespace

void add_user_operations(Router& router) {
  router.on("listUsers", list_users);
  router.on("createUser", create_user);
  router.on("changeUser", [](Call& call) {
    return change_user(call, "UPDATE users SET is_owner = ? WHERE name = ?",
                       {call.body["is_owner"], call.path("user")});
  });
  router.on("deleteUser",
            [](Call& call) { return change_user(call, "DELETE FROM users WHERE name = ?", {call.path("user")}); });
  router.on("createLoginLink", [](Call& call) {
    return created({{"link", issue_login_link(call.server, user_or_first_owner(call.server, call.path("user")))}});
  });
}

}  // namespace penstock::server
