#include "server/accounts/access.h"
#include "server/operations.h"
#include "server/router.h"

namespace penstock::server {
namespace {

Json tokens_of(const Call& call, const std::string& only = {}) {
  return call.server.store.all(
      "SELECT id, name, workspace, role, created, expires FROM credentials "
      "WHERE kind = 'token' AND user = ?1 AND ?2 IN ('', id) ORDER BY created",
      {call.caller.user, only});
}

Response create_token(Call& call) {
  const Credential token{.kind = CredentialKind::token,
                         .name = call.body["name"].get<std::string>(),
                         .user = call.caller.user,
                         .workspace = call.body.value("workspace", ""),
                         .role = call.body.value("role", Role::none)};
  if (token.workspace.empty() != (token.role == Role::none))
    throw ApiError(Status::bad_request, "Give both a workspace and a role, or neither");
  if (!token.workspace.empty()) {
    if (role_in(call.server, call.caller, token.workspace) < token.role)
      throw ApiError(Status::forbidden, "A token cannot have a role that its user lacks");
    call.server.workspace(token.workspace);
  }
  const auto lifetime =
      call.body.contains("days") ? std::optional(call.body["days"].get<int64_t>() * one_day) : std::nullopt;
  const IssuedCredential issued = issue_credential(call.server, token, lifetime);
  Json described = tokens_of(call, issued.id).at(0);
  described["secret"] = issued.secret;
  return created(described);
}

Response revoke_token(Call& call) {
  if (call.server.store.run("DELETE FROM credentials WHERE id = ? AND kind = 'token' AND user = ?",
                            {call.path("token"), call.caller.user}) == 0)
    throw ApiError(Status::not_found, "You have no such token");
  return no_content();
}

}  // namespace

void add_token_operations(Router& router) {
  router.on("listTokens", [](Call& call) { return json_response(tokens_of(call)); });
  router.on("createToken", create_token);
  router.on("revokeToken", revoke_token);
}

}  // namespace penstock::server
