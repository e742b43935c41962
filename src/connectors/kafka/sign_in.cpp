#include "connectors/kafka/sign_in.h"

#include <fmt/format.h>

#include <utility>

#include "base/interrupt.h"

namespace penstock::kafka {
namespace {

constexpr Duration answer_timeout = 15 * one_second;
// A broker that hangs up may be on its way down. One that does so this often expects another protocol.
constexpr int max_hang_ups = 7;

// Empty once a broker has answered.
std::optional<Trouble> probe(Client& client) {
  const Duration deadline = monotonic_ticks() + answer_timeout;
  Trouble latest(RD_KAFKA_RESP_ERR__TIMED_OUT, "No broker answers");
  // A short wait notices a failure soon; a slow cluster gets a longer one each time.
  for (int wait = 25; monotonic_ticks() < deadline && !stop_requested(); wait += wait / 2) {
    const rd_kafka_metadata_t* answer = nullptr;
    if (rd().metadata(client.get(), 0, nullptr, &answer, wait) == RD_KAFKA_RESP_ERR_NO_ERROR) {
      rd().metadata_destroy(answer);
      return std::nullopt;
    }
    latest = client.take_problem().value_or(latest);
    if (latest.code == RD_KAFKA_RESP_ERR__AUTHENTICATION || latest.code == RD_KAFKA_RESP_ERR__SSL ||
        latest.code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
      break;
    }
  }
  return latest;
}

bool mentions(const Trouble& trouble, std::string_view words) {
  return std::string_view(trouble.what()).contains(words);
}
bool is_hang_up(const Trouble& trouble) { return mentions(trouble, "Disconnected"); }
bool is_tls_refusal(const Trouble& trouble) {
  return (trouble.code == RD_KAFKA_RESP_ERR__SSL && !is_hang_up(trouble)) || mentions(trouble, "SSL alert");
}
bool lacks_mechanism(const Trouble& trouble) { return mentions(trouble, "Unsupported SASL mechanism"); }
bool wants_no_sign_in(const Trouble& trouble) { return mentions(trouble, "not valid in current SASL state"); }

Error refusal(const Access& access, const Route& route, const Trouble& trouble) {
  const char* hint = "Check 'user', 'password' and 'mechanism'.";
  if (wants_no_sign_in(trouble)) {
    hint = "This port asks for no sign-in. Leave out 'user' and 'password'.";
  } else if (lacks_mechanism(trouble) && !route.tls && mentions(trouble, "PLAIN")) {
    hint =
        "This port has no TLS. To send the password unencrypted all the same, set 'tls: false' and "
        "'mechanism: plain'.";
  } else if (route.mechanism == Mechanism::kerberos) {
    hint = "Check 'user' and 'keytab', or run kinit.";
  }
  return Error::failure(fmt::format("Cannot sign in to Kafka at {}: {}", access.brokers, trouble.what()), hint);
}

// Tries each route once. Throws Trouble if the cluster has not said no to them.
Session try_routes(const Access& access, const Settings& extra, const Surroundings& surroundings) {
  std::optional<std::pair<Route, Trouble>> refused;
  std::optional<Trouble> hang_up;  // On TLS.
  for (const Route& route : routes_of(access)) {
    if (route.tls && hang_up) continue;
    // A cluster that has TLS is never tried without.
    if (refused && refused->first.tls && !route.tls) break;
    if (refused && !route.mechanism && !wants_no_sign_in(refused->second)) break;

    Session session{settings_of(access, route)};
    session.client =
        std::make_unique<Client>(RD_KAFKA_CONSUMER, std::vector{session.settings, extra, access.client}, surroundings);
    const std::optional<Trouble> trouble = probe(*session.client);
    if (!trouble) {
      if (hang_up) {
        surroundings.notify({fmt::format("Kafka at {} has no TLS{}", access.brokers,
                                         route.mechanism ? ", so messages travel unencrypted; the password does not"
                                                         : " and asks for no sign-in, so the password is not used")});
      }
      return session;
    }
    if (trouble->code == RD_KAFKA_RESP_ERR__AUTHENTICATION) {
      if (!refused || lacks_mechanism(refused->second)) refused.emplace(route, *trouble);
    } else if (route.tls && is_hang_up(*trouble) && !refused) {
      hang_up = trouble;
    } else if (is_tls_refusal(*trouble)) {
      throw Error::failure(
          fmt::format("Cannot secure the connection to Kafka at {}: {}", access.brokers, trouble->what()),
          "A private authority's certificate goes in 'ca_file', and one that the brokers ask of "
          "clients in 'certificate_file'. The brokers' own must bear the names they are reached by.");
    } else {
      throw Trouble(*trouble);
    }
  }
  if (refused) throw refusal(access, refused->first, refused->second);
  throw Trouble(*hang_up);
}

}  // namespace

Session sign_in(const Access& access, const Settings& extra, const Surroundings& surroundings, Outage& outage) {
  int hang_ups = 0;
  return patiently(outage, [&] {
    try {
      return try_routes(access, extra, surroundings);
    } catch (const Trouble& trouble) {
      hang_ups = is_hang_up(trouble) ? hang_ups + 1 : 0;
      if (hang_ups < max_hang_ups) throw;
      throw Error::failure(fmt::format("Kafka at {} hangs up on each connection", access.brokers),
                           routes_of(access).front().tls
                               ? "If this port has no TLS, and that is acceptable, set 'tls: false'."
                               : "It may expect TLS or a sign-in. Set 'tls: true', or 'user' and 'password'.");
    }
  });
}

}  // namespace penstock::kafka
