#include "server/accounts/access.h"

#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "data/compare.h"

namespace penstock::server {
namespace {

std::string_view secret_in(const Server& server, const Request& request) {
  constexpr std::string_view scheme = "Bearer ";
  if (const std::string_view given = request.header("authorization"); absl::StartsWithIgnoreCase(given, scheme))
    return trim(given.substr(scheme.size()));
  const std::string prefix = session_cookie_name(server) + "=";
  for (const std::string_view cookie : split(request.header("cookie"), ';')) {
    if (trim(cookie).starts_with(prefix)) return trim(cookie).substr(prefix.size());
  }
  return {};
}

void authorise_in_workspace(Call& call, std::string_view needed) {
  const Caller& caller = call.caller;
  const std::string& workspace = call.path("workspace");
  call.role = role_in(call.server, caller, workspace);
  const Role least = needed == "sender" ? Role::editor : Json(needed).get<Role>();
  if (least == Role::none) throw std::logic_error(fmt::format("There is no role '{}'", needed));
  const bool has_key = needed == "sender" && caller.kind == CredentialKind::send_key && caller.workspace == workspace &&
                       caller.topic == call.path("topic");
  if (call.role < least && !has_key) {
    throw ApiError(Status::forbidden,
                   fmt::format("This needs the {} role in the workspace", Json(least).get<std::string>()),
                   "One of its admins can give it.");
  }
}

}  // namespace

std::string session_cookie_name(const Server& server) {
  return fmt::format("penstock_{:08x}", static_cast<uint32_t>(hash_bytes(server.data_folder)));
}

Caller authenticate(Server& server, const Request& request) {
  const std::optional<Caller> caller = find_caller(server, secret_in(server, request));
  if (caller && caller->kind != CredentialKind::link) return *caller;
  throw ApiError(Status::unauthorised, "Log in first", "A program sends a token: 'Authorization: Bearer TOKEN'.");
}

void require_own_origin(const Request& request) {
  const std::string_view origin = request.header("origin");
  const std::string_view site = request.header("sec-fetch-site");
  const auto is_own = [&](std::string_view scheme) {
    return absl::EqualsIgnoreCase(origin, fmt::format("{}://{}", scheme, request.header("host")));
  };
  if ((!origin.empty() && !is_own("http") && !is_own("https")) || site == "cross-site" || site == "same-site")
    throw ApiError(Status::forbidden, "Pages of other sites may not call this server");
}

Role role_in(Server& server, const Caller& caller, std::string_view workspace) {
  if (!caller.workspace.empty() && caller.workspace != workspace) return Role::none;
  const auto row = server.store.first(
      "SELECT IIF(is_owner, 'admin', role) AS role FROM users LEFT JOIN members ON user = name AND workspace = ? "
      "WHERE name = ?",
      {workspace, caller.user});
  const Role held = row ? row->at("role").get<Role>() : Role::none;
  return caller.workspace.empty() ? held : std::min(held, caller.role);
}

void authorise(Call& call, std::string_view needed) {
  const Caller& caller = call.caller;
  if (needed == "owner") {
    if (!caller.is_owner) throw ApiError(Status::forbidden, "Only an owner of the server may do this");
    call.role = Role::admin;
  } else if (needed == "user" || needed == "account") {
    if (caller.user.empty()) throw ApiError(Status::forbidden, "This key can only send events");
    if (needed == "account" && !caller.workspace.empty())
      throw ApiError(Status::forbidden, "A token for one workspace cannot manage its user's account");
  } else {
    authorise_in_workspace(call, needed);
  }
  if (call.path_values.contains("workspace")) call.workspace = call.server.workspace(call.path("workspace"));
}

}  // namespace penstock::server
