#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "server/server.h"

// Whatever proves who calls. Only a hash of each is stored, in the table `credentials`.
namespace penstock::server {

// Each may do all that those before it may.
enum class Role : uint8_t { none, viewer, editor, admin };
NLOHMANN_JSON_SERIALIZE_ENUM(
    Role, {{Role::none, nullptr}, {Role::viewer, "viewer"}, {Role::editor, "editor"}, {Role::admin, "admin"}})

enum class CredentialKind : uint8_t { link, session, token, send_key };
NLOHMANN_JSON_SERIALIZE_ENUM(CredentialKind, {{CredentialKind::link, "link"},
                                              {CredentialKind::session, "session"},
                                              {CredentialKind::token, "token"},
                                              {CredentialKind::send_key, "send_key"}})

struct Credential {
  CredentialKind kind = CredentialKind::session;
  std::string name;        // For people.
  std::string user;        // Empty for a send-only key.
  std::string workspace;   // If set, it is good for this one alone,
  Role role = Role::none;  // and for no more than this.
  std::string topic;       // Of a send-only key.
};

struct Caller : Credential {
  std::string credential_id;
  bool is_owner = false;  // Its user is one, and it is not limited to a workspace.
};

struct IssuedCredential {
  std::string id;
  std::string secret;
};

// With no `lifetime` it lasts until it is revoked, which is to delete its row.
IssuedCredential issue_credential(Server& server, const Credential& credential, std::optional<Duration> lifetime = {});
// Empty if it is unknown, revoked or expired.
std::optional<Caller> find_caller(Server& server, std::string_view secret);

}  // namespace penstock::server
