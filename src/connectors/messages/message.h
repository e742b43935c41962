#pragma once

#include <cstdint>
#include <iterator>
#include <optional>
#include <string_view>

#include "base/buffer.h"
#include "base/time.h"

// Messages, and the one way to pack them. The packing is stored, so it never changes. Its numbers are little-endian,
// and a size of 2^32 - 1 stands for no bytes at all.
//
//   header:  u32 size, name, u32 size, value
//   message: i64 time, u32 size of key, u32 size of headers, u32 size of value, key, headers, value
namespace penstock {

// Not the same as empty bytes.
using MaybeBytes = std::optional<std::string_view>;

// Views, which need no padding.
struct Message {
  MaybeBytes value;  // None for a tombstone.
  MaybeBytes key;
  std::string_view headers;  // Packed: see `append_header` and `headers_of`.
  uint64_t offset = 0;       // Of one that is read: its number in its partition. It is not packed.
  Time time = 0;
};

struct MessageHeader {
  std::string_view name;
  MaybeBytes value;
};

// Each takes one item off the front of packed bytes. They throw an Error if those end within it.
void take_packed(std::string_view& bytes, MessageHeader& header);
void take_packed(std::string_view& bytes, Message& message);

// For range loops over packed bytes. It is its own iterator.
template <class Item>
class PackedItems {
 public:
  explicit PackedItems(std::string_view bytes) : rest_(bytes) { ++*this; }

  PackedItems begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return done_; }
  const Item& operator*() const { return item_; }
  PackedItems& operator++() {
    done_ = rest_.empty();
    if (!done_) take_packed(rest_, item_);
    return *this;
  }

 private:
  std::string_view rest_;
  Item item_;
  bool done_ = false;
};

// Packed items are joined by appending their bytes.
void append_header(Buffer& headers, const MessageHeader& header);
void append_message(Buffer& messages, const Message& message);
inline PackedItems<MessageHeader> headers_of(std::string_view packed) { return PackedItems<MessageHeader>(packed); }
inline PackedItems<Message> messages_of(std::string_view packed) { return PackedItems<Message>(packed); }

// What packing adds to a message's key, packed headers and value.
inline constexpr size_t message_overhead = 20;

}  // namespace penstock
