#include "server/accounts/accounts.h"

#include <fmt/format.h>
#include <sodium.h>

#include <array>
#include <filesystem>
#include <mutex>

#include "base/file_system.h"
#include "server/accounts/credentials.h"
#include "server/api_error.h"

namespace penstock::server {
namespace {

constexpr Duration link_lifetime = one_day;

std::mutex hashing;

}  // namespace

std::optional<std::string> set_up_accounts(Server& server) {
  server.store.transaction([&] {
    if (server.store.first("SELECT 1 FROM users")) return;
    server.store.run("INSERT INTO users VALUES ('admin', NULL, TRUE, ?)", {now_text()});
    create_workspace(server, "default");
  });
  if (server.store.first("SELECT 1 FROM users WHERE is_owner AND password_hash IS NOT NULL")) return std::nullopt;
  return user_or_first_owner(server, "");
}

std::string user_or_first_owner(Server& server, const std::string& name) {
  const auto row =
      server.store.first("SELECT name FROM users WHERE IIF(?1 = '', is_owner, name = ?1) ORDER BY created", {name});
  if (!row) throw ApiError(Status::not_found, fmt::format("There is no user '{}'", name));
  return row->at("name").get<std::string>();
}

std::string issue_login_link(Server& server, const std::string& user) {
  server.store.run("DELETE FROM credentials WHERE kind = 'link' AND user = ?", {user});
  // A browser sends no fragment, so the code reaches no proxy's log.
  return fmt::format("{}/login#code={}", server.url,
                     issue_credential(server, {.kind = CredentialKind::link, .user = user}, link_lifetime).secret);
}

void create_workspace(Server& server, const std::string& name) {
  server.store.transaction([&] {
    if (server.store.run("INSERT OR IGNORE INTO workspaces (name, created) VALUES (?, ?)", {name, now_text()}) == 0)
      throw ApiError(Status::conflict, fmt::format("There is a workspace '{}' already", name));
    local_file_system().make_folders(server.workspace(name).files_folder());
  });
}

std::string hash_password(const std::string& password) {
  const std::scoped_lock turn(hashing);
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (::crypto_pwhash_str(hash.data(), password.data(), password.size(), crypto_pwhash_OPSLIMIT_INTERACTIVE,
                          crypto_pwhash_MEMLIMIT_INTERACTIVE) != 0)
    throw std::bad_alloc();
  return hash.data();
}

bool is_password(const std::string& password, const std::optional<std::string>& hash) {
  if (!hash) {
    hash_password(password);
    return false;
  }
  const std::scoped_lock turn(hashing);
  return ::crypto_pwhash_str_verify(hash->c_str(), password.data(), password.size()) == 0;
}

}  // namespace penstock::server
