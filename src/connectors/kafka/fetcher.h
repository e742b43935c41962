#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "connectors/kafka/cluster.h"
#include "connectors/messages/message.h"

namespace penstock::kafka {

// For a client that fetches this many partitions ahead, within a share of the job's memory.
Settings fetch_settings(size_t partitions, uint64_t memory);

// Some messages of one partition, in librdkafka's memory.
class Fetched {
 public:
  Fetched() = default;
  Fetched(const Fetched&) = delete;
  Fetched& operator=(const Fetched&) = delete;
  ~Fetched() { clear(); }

  // They last until `clear`. One with no time gets `now`.
  std::span<const Message> messages(bool with_headers, Time now);
  void clear();

 private:
  friend class Fetcher;

  std::vector<rd_kafka_message_t*> raw_;
  std::vector<Message> messages_;
  Buffer headers_;
};

// Fetches one partition ahead into a queue of its own, and stops while that is full.
class Fetcher {
 public:
  // Thrown if the partition no longer has the next offset.
  struct OffsetLost {};
  static constexpr int64_t no_end = std::numeric_limits<int64_t>::max();

  // Writes to the descriptor, unless it is -1, when its queue stops being empty.
  Fetcher(const Client& client, Offset start, int wake_descriptor);
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;
  ~Fetcher();

  // Of the next message to take.
  const Offset& next() const { return next_; }
  bool is_empty() const { return !has_lost_offset_ && rd().queue_length(queue_.get()) == 0; }
  // Whether it has come to the end of the committed messages at some time.
  bool has_met_end() const { return has_met_end_; }
  // Takes messages that lie before `end`. Returns whether `next` moved, as it also does past transaction markers.
  bool take(Fetched& into, int timeout_ms = 0, int64_t end = no_end);
  void restart_at_oldest();

 private:
  void start(int64_t offset);
  void check(const rd_kafka_message_t& event);

  Offset next_;
  bool has_met_end_ = false;
  bool has_lost_offset_ = false;  // Told once the messages before the loss have been taken.
  Owned<rd_kafka_topic_t> topic_;
  Owned<rd_kafka_queue_t> queue_;
};

}  // namespace penstock::kafka
