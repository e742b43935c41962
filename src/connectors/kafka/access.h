#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// From what a flow says about a cluster to the settings of librdkafka's clients.
namespace penstock::kafka {

using Settings = std::map<std::string, std::string>;

enum class Mechanism : uint8_t { plain, scram_256, scram_512, oauth, kerberos };

// How to reach a cluster and sign in. What is empty is not used.
struct Access {
  std::string brokers;
  std::optional<bool> tls;
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
  std::string key_password;

  std::optional<Mechanism> mechanism;
  std::string user;  // Also OAuth's client id, and Kerberos's principal.
  std::string password;
  std::string token_url;
  std::string scope;
  std::string keytab;

  Settings client;  // These win over Penstock's own choices.
};

// One way to connect.
struct Route {
  bool tls = false;
  std::optional<Mechanism> mechanism;
};

// Those to try, best first. One that sends a password or token unencrypted is there only if `access` asks for just
// that, and one that is unencrypted at all only if there is nothing to protect, or the brokers are on this machine.
std::vector<Route> routes_of(const Access& access);
// Without `access.client`.
Settings settings_of(const Access& access, const Route& route);

// These throw an authoring Error, which shows no value.
void check_access(const Access& access);
void check_client_setting(const std::string& name, const std::string& value);
// Fills in what `access` leaves open from a connection string of Event Hubs. Returns the hub that it names, if any.
std::string apply_connection_string(std::string_view text, Access& access);

}  // namespace penstock::kafka
