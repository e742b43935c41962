#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "connectors/messages/message.h"
#include "connectors/messages/payload.h"
#include "runtime/source.h"

// What every source of messages shares. A source holds one MessageInput, and each of its readers one MessageDecoder.
namespace penstock {

struct MessagePartition {
  std::string_view topic;  // The attribute `_topic`. It may differ from call to call, as MQTT's do.
  int32_t number = 0;      // The attribute `_partition`.
  PartitionId id = 0;
  // Its place among all the partitions of the input, which must be the same after a restart. With one topic, `number`.
  uint32_t rank = 0;
};

// Ranks are below this. A source with more partitions must refuse to run.
inline constexpr uint32_t max_message_partitions = 4096;

// Turns messages into rows. For one thread.
class MessageDecoder {
 public:
  virtual ~MessageDecoder() = default;
  // For `Reader::read`, any number of times: starts the partition, and gives `output` the rows of these messages, whose
  // offsets rise. Pass many at once, as no batch outlasts the call; nor does any view of them.
  // A bad message is rejected, never thrown. This waits while a schema registry is out of reach, and throws if that
  // refuses to serve the job or the job is stopped meanwhile.
  virtual void decode(const MessagePartition& partition, std::span<const Message> messages, ReadOutput& output) = 0;
};

class MessageInput {
 public:
  explicit MessageInput(PayloadFormat format);
  MessageInput(const MessageInput&) = delete;
  MessageInput& operator=(const MessageInput&) = delete;
  ~MessageInput();

  // For `Source::open`, before all the rest.
  void open(const Scan& scan, DecodeRequest request, Surroundings& surroundings);
  // If not, messages may come without their headers, which saves the source the work.
  bool needs_headers() const;
  // It must not outlive this input.
  std::unique_ptr<MessageDecoder> make_decoder();

  // For a source that rejects a message of its first partition itself.
  Position position_of(uint64_t offset) const;

  // For the Source's methods of these names. The warnings count tombstones, and name fields that no row had.
  Progress progress() const;
  Origin locate(Position position) const;
  std::vector<Diagnostic> warnings() const;

  struct Shared;

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace penstock
