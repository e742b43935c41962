#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "connectors/spool/spool.h"

struct mosquitto;

namespace penstock {

struct MqttBroker {
  std::string host;
  uint16_t port = 0;
  std::string user;
  std::string password;
  bool tls = false;
  std::string ca_file;  // Empty for the system's authorities.
  std::string certificate_file;
  std::string key_file;
  std::string key_password;
  Duration keep_alive = 0;
  Duration session_expiry = 0;  // With 0, the session ends with the connection.
};

// One connection to a broker, in a session that outlasts it. For one thread.
//
// The library acknowledges a message before it hands it over. But told that it is used by threads, it only queues what
// it has to send; and this class lets it send only once all that it has handed over is on disk.
class MqttClient {
 public:
  // Why a connection failed or ended.
  struct Trouble : std::runtime_error {
    enum class Kind : uint8_t { passing, refusal, wrong_version };
    Trouble(Kind of_kind, const std::string& problem) : std::runtime_error(problem), kind(of_kind) {}
    Kind kind;
  };

  // Throws an Error if the library cannot be loaded.
  static void load_library();

  // Each message's key is its topic, and its headers are its user properties. With no spool it can only test the
  // connection, and leaves no session at the broker.
  MqttClient(const MqttBroker& broker, const std::string& client_id, bool version_5, bool takes_retained, Spool* spool,
             const Wakeup& stop);
  MqttClient(const MqttClient&) = delete;
  MqttClient& operator=(const MqttClient&) = delete;
  ~MqttClient();

  // All these throw Trouble, spool the messages that come meanwhile, and return early once asked to stop.
  // Returns whether the broker still had the session.
  bool connect();
  // Returns the quality of service that the broker granted. Retained messages follow if the filter is new.
  int subscribe(const std::string& filter, int quality);
  void unsubscribe(const std::string& filter);
  // Waits for a while, unless there is something to read or write.
  void exchange();
  bool is_stopped() const { return is_stopped_; }

  // Waits until the broker has seen all acknowledgements, so that it sends no message a second time.
  void disconnect();

 private:
  friend struct MqttCallbacks;

  void check(int result);
  int await_answer();
  void send_queued();

  const MqttBroker& broker_;
  bool version_5_;
  bool takes_retained_;
  Spool* spool_;
  const Wakeup& stop_;
  mosquitto* client_;
  Buffer headers_;
  uint64_t received_ = 0;
  std::optional<int> answer_;  // The code with which the broker answered the last request.
  bool is_connected_ = false;
  bool has_session_ = false;
  bool is_stopped_ = false;
  std::string complaint_;  // The first error that the library logged, or the broker's reason to disconnect.
  std::exception_ptr failure_;
};

}  // namespace penstock
