#pragma once

#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "connectors/kafka/access.h"
#include "connectors/kafka/library.h"
#include "runtime/outage.h"

namespace penstock::kafka {

// A failure that may pass. What will not is thrown as an Error.
struct Trouble : std::runtime_error {
  Trouble(rd_kafka_resp_err_t cause, const std::string& text) : std::runtime_error(text), code(cause) {}
  explicit Trouble(rd_kafka_resp_err_t cause) : Trouble(cause, rd().err2str(cause)) {}

  // Whether the cluster's access rules forbid the request.
  bool is_denial() const;

  rd_kafka_resp_err_t code;
};

// Calls `attempt` until it throws no Trouble.
template <class Attempt>
auto patiently(Outage& outage, const Attempt& attempt) {
  for (;;) {
    try {
      auto result = attempt();
      outage.end();
      return result;
    } catch (const Trouble& trouble) {
      outage.wait(trouble.what());
    }
  }
}

// A place in a partition.
struct Offset {
  std::string topic;
  int32_t partition = 0;
  int64_t offset = -1;  // Negative if there is none.
  std::string note;     // What a group keeps beside it.
};

Owned<rd_kafka_topic_partition_list_t> partition_list(const std::vector<Offset>& offsets);

// A client of librdkafka, which notes its problems instead of printing them. Any thread may call it.
class Client {
 public:
  // A setting wins over those in earlier layers.
  Client(rd_kafka_type_t type, const std::vector<Settings>& layers, const Surroundings& surroundings);
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  rd_kafka_t* get() const { return handle_.get(); }
  Owned<rd_kafka_topic_t> topic(const std::string& name) const;
  Owned<rd_kafka_queue_t> make_queue() const { return own(rd().queue_new(get()), rd().queue_destroy); }
  // Of a topic, or with no name of all, which the client then knows too. Null if the cluster does not answer.
  Owned<const rd_kafka_metadata_t> metadata(const std::string& name, int timeout_ms) const;
  // What has gone wrong with a connection since the last call. A failure to sign in is told before others.
  std::optional<Trouble> take_problem();
  // Of the first message that could not be delivered, as far as the client has been polled.
  rd_kafka_resp_err_t delivery_error();

 private:
  static void on_error(rd_kafka_t* handle, int code, const char* reason, void* self);
  static void on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text);
  static void on_delivery(rd_kafka_t* handle, const rd_kafka_message_t* message, void* self);

  const Surroundings& surroundings_;
  std::mutex mutex_;
  std::optional<Trouble> problem_;
  rd_kafka_resp_err_t delivery_error_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  Owned<rd_kafka_t> handle_{nullptr, rd().destroy};
};

}  // namespace penstock::kafka
