#include "connectors/messages/message.h"

#include <bit>

#include "base/error.h"

namespace penstock {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr uint32_t no_bytes = UINT32_MAX;

struct [[gnu::packed]] Head {
  Time time;
  uint32_t key_size;
  uint32_t headers_size;
  uint32_t value_size;
};
static_assert(sizeof(Head) == message_overhead);

uint32_t size_of(MaybeBytes bytes) { return bytes ? static_cast<uint32_t>(bytes->size()) : no_bytes; }

std::string_view take(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) [[unlikely]]
    throw Error::failure("Stored messages are damaged: one is cut short");
  const std::string_view taken(bytes.data(), size);
  bytes.remove_prefix(size);
  return taken;
}

MaybeBytes take_maybe(std::string_view& bytes, uint32_t size) {
  return size == no_bytes ? MaybeBytes() : take(bytes, size);
}

template <class T>
T take_plain(std::string_view& bytes) {
  return load<T>(take(bytes, sizeof(T)).data());
}

}  // namespace

void take_packed(std::string_view& bytes, MessageHeader& header) {
  header.name = take(bytes, take_plain<uint32_t>(bytes));
  header.value = take_maybe(bytes, take_plain<uint32_t>(bytes));
}

void take_packed(std::string_view& bytes, Message& message) {
  const auto head = take_plain<Head>(bytes);
  message.time = head.time;
  message.key = take_maybe(bytes, head.key_size);
  message.headers = take(bytes, head.headers_size);
  message.value = take_maybe(bytes, head.value_size);
}

void append_header(Buffer& headers, const MessageHeader& header) {
  headers.put(size_of(header.name));
  headers.append(header.name);
  headers.put(size_of(header.value));
  if (header.value) headers.append(*header.value);
}

void append_message(Buffer& messages, const Message& message) {
  messages.put(Head{message.time, size_of(message.key), size_of(message.headers), size_of(message.value)});
  if (message.key) messages.append(*message.key);
  messages.append(message.headers);
  if (message.value) messages.append(*message.value);
}

}  // namespace penstock
