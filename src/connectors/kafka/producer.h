#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/kafka/cluster.h"

namespace penstock::kafka {

inline constexpr const char* needed_rights =
    "The user must be allowed to write the topic. Exactly once, it must also be allowed to read the topic, and to use "
    "transactional ids and groups that start with 'transaction_prefix'.";

struct ProducerConfig {
  std::string topic;
  std::string transaction_id;  // If empty, messages are seen as they arrive.
  size_t max_message_size = 0;
  bool keeps_time = false;
};

// Sends packed messages to a topic, in order. It waits out what librdkafka retries. After it throws Trouble it is of no
// more use, and the next one must send again all that was not committed. It throws an Error if that would not help.
class Producer {
 public:
  // Fences earlier producers of the same id, whose open transaction is thereby settled one way or the other.
  Producer(const Cluster& cluster, ProducerConfig config, Outage& outage);
  Producer(const Producer&) = delete;
  Producer& operator=(const Producer&) = delete;
  // Aborts its transaction if it can, as readers of the topic are waiting behind that.
  ~Producer();

  // The bytes must last until `drain` returns, or the producer is gone.
  void send(std::string_view packed);
  // Takes the brokers' answers so far.
  void poll();
  // Returns once the brokers have all that was sent.
  void drain();
  // Commits what was drained. In the same step, the group that is named as the transaction gets this offset.
  void commit(const Offset& offset);

 private:
  void add_headers(std::string_view packed);
  void transact(const std::function<rd_kafka_error_t*()>& call);
  void wait();
  [[noreturn]] void fail(const Trouble& symptom);

  ProducerConfig config_;
  Outage& outage_;
  std::unique_ptr<Client> client_;
  Owned<rd_kafka_topic_t> topic_;
  bool in_transaction_ = false;
  std::string problem_;
  std::vector<rd_kafka_vu_t> arguments_;
  std::string header_names_;
};

}  // namespace penstock::kafka
