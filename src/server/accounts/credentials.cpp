#include "server/accounts/credentials.h"

#include <absl/strings/escaping.h>
#include <sodium.h>

namespace penstock::server {
namespace {

constexpr size_t secret_size = 32;

std::string hash_of(std::string_view secret) {
  std::string hash(crypto_generichash_BYTES, '\0');
  ::crypto_generichash(reinterpret_cast<unsigned char*>(hash.data()), hash.size(),
                       reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), nullptr, 0);
  return absl::BytesToHexString(hash);
}

}  // namespace

IssuedCredential issue_credential(Server& server, const Credential& credential, std::optional<Duration> lifetime) {
  std::string random(secret_size, '\0');
  ::randombytes_buf(random.data(), random.size());
  IssuedCredential issued{new_id(), "pst_" + absl::WebSafeBase64Escape(random)};
  const Time now = system_clock().now();
  server.store.transaction([&] {
    server.store.run("DELETE FROM credentials WHERE expires < ?", {time_text(now)});
    server.store.run(
        "INSERT INTO credentials VALUES (?, ?, ?, ?, NULLIF(?, ''), NULLIF(?, ''), ?, NULLIF(?, ''), ?, NULLIF(?, ''))",
        {issued.id, hash_of(issued.secret), credential.kind, credential.name, credential.user, credential.workspace,
         credential.role, credential.topic, time_text(now), lifetime ? time_text(now + *lifetime) : ""});
  });
  return issued;
}

std::optional<Caller> find_caller(Server& server, std::string_view secret) {
  const auto row = server.store.first(
      "SELECT id, kind, c.name, IFNULL(u.name, '') AS user, IFNULL(workspace, '') AS workspace, role, "
      "IFNULL(topic, '') AS topic, is_owner FROM credentials c LEFT JOIN users u ON u.name = c.user "
      "WHERE hash = ? AND (expires IS NULL OR expires >= ?)",
      {hash_of(secret), now_text()});
  if (!row) return std::nullopt;
  const auto text = [&](const char* column) { return row->at(column).get<std::string>(); };
  return Caller{{row->at("kind").get<CredentialKind>(), text("name"), text("user"), text("workspace"),
                 row->at("role").get<Role>(), text("topic")},
                text("id"),
                row->at("is_owner") == true && text("workspace").empty()};
}

}  // namespace penstock::server
