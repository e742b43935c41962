#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "data/value.h"

// The one encoding of values as bytes, for spilled rows, saved state, and the insides of arrays and records:
// a type byte, then one byte (NULL, boolean), eight (other fixed types), or a length and that many.
namespace penstock {

inline constexpr uint8_t long_length_mark = 255;

// At most this much is needed to pack `value`.
inline size_t packed_size_bound(Value value) { return 10 + (value.has_bytes() ? value.bytes().size() : 0); }

// Writes to padded memory, and returns the end.
inline char* pack(char* out, Value value) {
  out = store(out, value.type());
  if (!value.has_bytes()) {
    store(out, value.bits());
    return out + (value.type() <= Type::boolean ? 1 : 8);
  }
  if (value.type() == Type::raw_row) out = store(out, value.layout());
  const std::string_view bytes = value.bytes();
  if (bytes.size() < long_length_mark) {
    out = store(out, static_cast<uint8_t>(bytes.size()));
  } else {
    out = store(store(out, long_length_mark), static_cast<uint32_t>(bytes.size()));
  }
  return copy_padded(out, bytes);
}

inline void pack(Buffer& out, Value value) { out.commit(pack(out.room(packed_size_bound(value)), value)); }

// Reads what `pack` and `Buffer::put` wrote, from padded bytes that it trusts. Values are views of those bytes.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool done() const { return next_ >= end_; }
  const char* position() const { return next_; }

  template <class T>
  T get() {
    next_ += sizeof(T);
    return load<T>(next_ - sizeof(T));
  }

  Value value() {
    const auto type = get<Type>();
    if (type < Type::numeral) return Value::of_bits(type, type <= Type::boolean ? get<uint8_t>() : get<uint64_t>());
    const uint32_t layout = type == Type::raw_row ? get<uint32_t>() : 0;
    uint32_t size = get<uint8_t>();
    if (size == long_length_mark) size = get<uint32_t>();
    next_ += size;
    return Value::of_bytes(type, {next_ - size, size}, layout);
  }

  // Reads what `pack_bytes` wrote.
  std::string_view bytes() { return value().bytes(); }

 private:
  const char* next_;
  const char* end_;
};

// Packs any bytes, padded or not, as text.
void pack_bytes(Buffer& out, std::string_view bytes);

// Packs an array or record in place: its content goes between these calls, and the first one's result to the second.
inline size_t begin_packed(Buffer& out, Type type) {
  out.commit(store(store(store(out.room(6), type), long_length_mark), uint32_t{0}));
  return out.size();
}
inline void end_packed(Buffer& out, size_t start) {
  store(out.data() + start - sizeof(uint32_t), static_cast<uint32_t>(out.size() - start));
}

}  // namespace penstock
