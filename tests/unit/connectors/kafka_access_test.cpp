#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "connectors/kafka/access.h"

namespace penstock::kafka {
namespace {

using testing::ElementsAre;
using testing::IsSupersetOf;

std::vector<std::string> ways_of(const Access& access) {
  std::vector<std::string> ways;
  for (const Route& route : routes_of(access)) {
    Settings settings = settings_of(access, route);
    ways.push_back(settings["security.protocol"] + " " + settings["sasl.mechanism"]);
  }
  return ways;
}

TEST(KafkaAccess, CredentialsForAnotherMachineAlwaysTravelOverTls) {
  for (const char* brokers : {"kafka.test:9093", "localhost:1,kafka.test:9093", "127.0.0.1.test:1", "localhost.test"}) {
    EXPECT_THAT(ways_of({.brokers = brokers, .user = "u", .password = "p"}),
                ElementsAre("sasl_ssl SCRAM-SHA-512", "sasl_ssl SCRAM-SHA-256", "sasl_ssl PLAIN"));
    EXPECT_THAT(ways_of({.brokers = brokers, .mechanism = Mechanism::kerberos}), ElementsAre("sasl_ssl GSSAPI"));
  }
}

TEST(KafkaAccess, ASecretIsShownWithoutTlsOnlyOnRequest) {
  Access access{.brokers = "localhost:9092", .mechanism = Mechanism::plain, .user = "u", .password = "p"};
  EXPECT_THAT(ways_of(access), ElementsAre("sasl_ssl PLAIN"));
  access.mechanism = Mechanism::oauth;
  EXPECT_THAT(ways_of(access), ElementsAre("sasl_ssl OAUTHBEARER"));
  access.mechanism.reset();
  access.tls = false;
  EXPECT_THAT(ways_of(access), ElementsAre("sasl_plaintext SCRAM-SHA-512", "sasl_plaintext SCRAM-SHA-256"));
  access.mechanism = Mechanism::plain;
  EXPECT_THAT(ways_of(access), ElementsAre("sasl_plaintext PLAIN"));
}

TEST(KafkaAccess, AConnectionStringOfEventHubs) {
  const std::string text = "Endpoint=sb://plant.test/;SharedAccessKeyName=send;SharedAccessKey=a2V5=;EntityPath=hub";
  Access access;
  EXPECT_EQ(apply_connection_string(text + "\n", access), "hub");
  ASSERT_THAT(ways_of(access), ElementsAre("sasl_ssl PLAIN"));
  EXPECT_THAT(settings_of(access, routes_of(access).front()),
              IsSupersetOf(Settings{{"bootstrap.servers", "plant.test:9093"},
                                    {"sasl.username", "$ConnectionString"},
                                    {"sasl.password", text},
                                    {"socket.keepalive.enable", "true"},
                                    {"metadata.max.age.ms", "180000"}}));
}

}  // namespace
}  // namespace penstock::kafka
