#include <fmt/format.h>

#include "server/accounts/access.h"
#include "server/accounts/accounts.h"
#include "server/accounts/attempt_limit.h"
#include "server/operations.h"
#include "server/router.h"

namespace penstock::server {
namespace {

constexpr Duration session_lifetime = 7 * one_day;
// A session's name says how it began.
constexpr std::string_view by_link = "link";

Response with_cookie(Response response, const Call& call, std::string_view secret, Duration lifetime) {
  const bool is_secure = call.server.url.starts_with("https") || call.request.header("origin").starts_with("https");
  response.headers.emplace_back("Set-Cookie", fmt::format("{}={}; Path=/api; Max-Age={}; HttpOnly; SameSite=Strict{}",
                                                          session_cookie_name(call.server), secret,
                                                          lifetime / one_second, is_secure ? "; Secure" : ""));
  return response;
}

std::optional<std::string> password_hash_of(Server& server, const std::string& user) {
  const auto row =
      server.store.first("SELECT password_hash FROM users WHERE name = ? AND password_hash IS NOT NULL", {user});
  return row.transform([](const Json& found) { return found["password_hash"].get<std::string>(); });
}

bool knows_password(const Call& call, AttemptLimit& limit, const std::string& user, const std::string& password) {
  limit.admit(call.request.remote_address, user);
  if (!is_password(password, password_hash_of(call.server, user))) return false;
  limit.forgive(call.request.remote_address, user);
  return true;
}

// A link is also the way back in for one who has forgotten a password.
bool needs_current_password(Server& server, const Caller& caller) {
  const bool came_by_link = caller.kind == CredentialKind::session && caller.name == by_link;
  return !came_by_link && password_hash_of(server, caller.user);
}

Json describe_account(Server& server, const Caller& caller) {
  Json workspaces = Json::array();
  for (const Json& workspace : server.store.all("SELECT name FROM workspaces ORDER BY name")) {
    const Role role = role_in(server, caller, workspace["name"].get<std::string>());
    if (role != Role::none) workspaces.push_back({{"name", workspace["name"]}, {"role", role}});
  }
  return {{"name", caller.user},
          {"is_owner", caller.is_owner},
          {"has_password", password_hash_of(server, caller.user).has_value()},
          {"needs_current_password", needs_current_password(server, caller)},
          {"workspaces", workspaces}};
}

Credential redeem_link(Server& server, const std::string& code) {
  const std::optional<Caller> link = find_caller(server, code);
  if (!link || server.store.run("DELETE FROM credentials WHERE id = ? AND kind = 'link'", {link->credential_id}) == 0) {
    throw ApiError(Status::unauthorised, "This link has been used, or has expired",
                   "An owner can make another, as can 'penstock access link' on the server's machine.");
  }
  return {.name = std::string(by_link), .user = link->user};
}

Credential check_password(const Call& call, AttemptLimit& limit) {
  const std::string user = call.body.value("user", "");
  if (!knows_password(call, limit, user, call.body.value("password", "")))
    throw ApiError(Status::unauthorised, "The user name or password is wrong");
  return {.user = user};
}

Response log_in(Call& call, AttemptLimit& limit) {
  const Credential session = call.body.contains("code") ? redeem_link(call.server, call.body["code"].get<std::string>())
                                                        : check_password(call, limit);
  const std::string secret = issue_credential(call.server, session, session_lifetime).secret;
  return with_cookie(json_response(describe_account(call.server, find_caller(call.server, secret).value())), call,
                     secret, session_lifetime);
}

Response log_out(Call& call) {
  call.server.store.run("DELETE FROM credentials WHERE id = ?", {call.caller.credential_id});
  return with_cookie(no_content(), call, "", 0);
}

Response set_password(Call& call, AttemptLimit& limit) {
  const Caller& caller = call.caller;
  if (needs_current_password(call.server, caller) &&
      !knows_password(call, limit, caller.user, call.body.value("current_password", "")))
    throw ApiError(Status::forbidden, "The current password is wrong");
  const std::string hash = hash_password(call.body["password"].get<std::string>());
  Store& store = call.server.store;
  store.transaction([&] {
    store.run("UPDATE users SET password_hash = ? WHERE name = ?", {hash, caller.user});
    store.run("DELETE FROM credentials WHERE user = ? AND kind IN ('session', 'link') AND id <> ?",
              {caller.user, caller.credential_id});
    store.run("UPDATE credentials SET name = '' WHERE id = ? AND kind = 'session'", {caller.credential_id});
  });
  return no_content();
}

}  // namespace

void add_login_operations(Router& router) {
  const auto limit = std::make_shared<AttemptLimit>();
  router.on("logIn", [limit](Call& call) { return log_in(call, *limit); });
  router.on("logOut", log_out);
  router.on("getAccount", [](Call& call) { return json_response(describe_account(call.server, call.caller)); });
  router.on("setPassword", [limit](Call& call) { return set_password(call, *limit); });
}

}  // namespace penstock::server
