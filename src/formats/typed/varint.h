#pragma once

#include <cstdint>

#include "base/buffer.h"

// Integers in seven bits a byte, lowest first, as Avro, Thrift and Parquet write them.
namespace penstock {

inline constexpr size_t max_varint_size = 10;

inline void put_varint(Buffer& out, uint64_t value) {
  char* at = out.room(max_varint_size);
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<char>(value | 0x80);
  out.commit(store(at, static_cast<char>(value)));
}

// The sign goes in the lowest bit.
inline void put_zigzag(Buffer& out, int64_t value) {
  put_varint(out, static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63));
}

// Reads from padded memory, and returns the end; null if it has over 64 bits.
[[gnu::always_inline]] inline const char* read_zigzag(const char* at, int64_t& value) {
  uint64_t bits = static_cast<uint8_t>(*at++);
  if (bits >= 0x80) {
    bits &= 0x7F;
    for (int shift = 7;; shift += 7) {
      const uint64_t byte = static_cast<uint8_t>(*at++);
      if (shift == 63 && byte > 1) return nullptr;
      bits |= (byte & 0x7F) << shift;
      if (byte < 0x80) break;
    }
  }
  value = static_cast<int64_t>(bits >> 1 ^ -(bits & 1));
  return at;
}

}  // namespace penstock
