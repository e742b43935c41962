#include "server/guard/network.h"

#include <gtest/gtest.h>
#include <netinet/in.h>

#include "connectors/http/http_client.h"
#include "connectors/kafka/client.h"
#include "connectors/mqtt/mqtt_client.h"
#include "connectors/spool/sockets.h"

namespace penstock::server {
namespace {

TEST(LinkLocal, IsKnownInEverySpelling) {
  for (const char* address :
       {"169.254.0.0", "169.254.255.255:9092", "169.254.7.7.", "2851997447", "0xA9FE0707", "0251.0376.7.7",
        "169.254.1799", "[fe80::7]:1883", "FEBF::7", "fe80::7%eth0", "[::ffff:169.254.7.7]", "::ffff:a9fe:707",
        "::169.254.7.7", "::ffff:0:169.254.7.7", "64:ff9b::169.254.7.7", "http://169.254.7.7/path",
        "https://user@[fe80::7%25eth0]:8443/", " 169.254.7.7:1", "Endpoint=sb://169.254.7.7/;Key=x"}) {
    EXPECT_TRUE(spells(host_of(address), is_link_local)) << address;
  }
}

TEST(LinkLocal, LeavesItsNeighboursAlone) {
  for (const char* address : {"169.253.255.255", "169.255.0.0", "127.0.0.1:9092", "[::1]:9092", "fe7f::7", "fec0::7",
                              "2001:db8::169.254.7.7", "169.254.example", "http://localhost/169.254.7.7", ""}) {
    EXPECT_FALSE(spells(host_of(address), is_link_local)) << address;
  }
}

// The test's own listener on loopback stands in for an address that is refused.
class RefusedConnections : public testing::Test {
 protected:
  RefusedConnections() { refuse_connections(is_loopback); }
  ~RefusedConnections() override { refuse_connections(nullptr); }

  uint16_t port() const {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    ::getsockname(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size);
    return ntohs(address.sin_port);
  }
  void expect_refused() const {
    EXPECT_TRUE(has_refused_a_connection());
    EXPECT_FALSE(Descriptor(::accept(listener_.get(), nullptr, nullptr)));
  }

 private:
  Descriptor listener_ = listen_on("127.0.0.1", 0, SOCK_STREAM);
};

TEST_F(RefusedConnections, HoldForCurlOnceANameIsResolved) {
  EXPECT_FALSE(HttpClient({}, "the server").send({.url = "http://" + host_and_port("localhost", port())}).has_value());
  expect_refused();
}

TEST_F(RefusedConnections, HoldForMqtt) {
  const MqttBroker broker{.host = "127.0.0.1", .port = port(), .keep_alive = one_minute};
  const Wakeup stop;
  EXPECT_THROW(MqttClient(broker, "test", true, false, nullptr, stop).connect(), MqttClient::Trouble);
  expect_refused();
}

TEST_F(RefusedConnections, HoldForKafka) {
  const Surroundings surroundings{.files = local_file_system(), .clock = system_clock()};
  kafka::Client client(RD_KAFKA_CONSUMER, {{{"bootstrap.servers", host_and_port("127.0.0.1", port())}}}, surroundings);
  for (const Duration start = monotonic_ticks(); !client.take_problem() && monotonic_ticks() - start < one_minute;) {
    client.metadata({}, 20);
  }
  expect_refused();
}

}  // namespace
}  // namespace penstock::server
