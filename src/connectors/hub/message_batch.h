#pragma once

#include <cstdint>

#include "base/buffer.h"
#include "connectors/messages/message.h"

namespace penstock::hub {

// Messages that are appended together, and read by one thread.
struct MessageBatch {
  // A batch should end once it has this many bytes. It must stay below 4 GiB.
  static constexpr size_t usual_size = size_t{256} << 10;

  Buffer bytes;  // Packed messages.
  uint32_t count = 0;
  uint64_t sequence = 0;  // Of a named writer: from 1, and higher for each batch.

  void add(const Message& message) {
    append_message(bytes, message);
    ++count;
  }
  bool is_full() const { return bytes.size() >= usual_size; }
  void clear() {
    bytes.clear();
    count = 0;
  }
};

}  // namespace penstock::hub
