#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/messages/message.h"
#include "connectors/messages/payload.h"
#include "runtime/sink.h"

// What every sink of messages shares. A sink holds one MessageOutput, and the parcels that it accepts are
// MessageParcels.
namespace penstock {

// `Write::routing` holds the key if there is one, then the value of each header.
struct MessageOutputConfig {
  PayloadFormat format;
  bool has_key = false;
  std::vector<std::string> header_names;
};

// One message for each row, with the row's time. A key that is NULL is none. No value is a tombstone.
class MessageParcel : public Parcel {
 public:
  size_t size() const final { return packed_.size(); }
  size_t count() const { return count_; }
  // For `messages_of`. A sink may append these bytes to others like them, and save them as they are.
  std::string_view packed() const { return packed_.view(); }
  // For `Sink::accept`.
  void clear() {
    packed_.clear();
    count_ = 0;
  }

 protected:
  Buffer packed_;
  size_t count_ = 0;
};

class MessageOutput {
 public:
  explicit MessageOutput(MessageOutputConfig config);
  MessageOutput(const MessageOutput&) = delete;
  MessageOutput& operator=(const MessageOutput&) = delete;
  ~MessageOutput();

  // For `Sink::open`. A row is rejected if its packed message, overhead and all, would be over `max_message_size`.
  void open(const Write& write, Surroundings& surroundings, size_t max_message_size);
  // For `Sink::make_parcel`. It must not outlive this output. Its `add` waits while a schema registry is out of reach.
  std::unique_ptr<MessageParcel> make_parcel() const;

  struct Shared;

 private:
  std::unique_ptr<Shared> shared_;
};

}  // namespace penstock
