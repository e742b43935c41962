#pragma once

#include <hwy/highway.h>

#include <cstdint>

// Finding bytes sixteen at a time, with the vector instructions that every 64-bit processor has. Fields are mostly
// shorter than a wider vector, so choosing one at run time for each would cost more than it saves.
namespace penstock {

namespace hn = hwy::HWY_NAMESPACE;

// Sixteen bytes loaded from padded memory. Tests give a bit for each byte, the first byte lowest.
class ByteBlock {
 public:
  static constexpr size_t size = 16;

  explicit ByteBlock(const char* from) : bytes_(hn::LoadU(Tag(), reinterpret_cast<const uint8_t*>(from))) {}

  void copy_to(char* to) const { hn::StoreU(bytes_, Tag(), reinterpret_cast<uint8_t*>(to)); }

  template <class... Chars>
  uint32_t any_of(Chars... wanted) const {
    return bits(matches(wanted...));
  }
  uint32_t same_as(const ByteBlock& other) const { return bits(hn::Eq(bytes_, other.bytes_)); }
  // Quotes, backslashes and control characters: what ends a plain run of JSON text.
  uint32_t json_specials() const { return bits(hn::Or(matches('"', '\\'), at_most(bytes_, 0x1F))); }
  uint32_t digits() const { return bits(at_most(hn::Sub(bytes_, all('0')), 9)); }

 private:
  using Tag = hn::Full128<uint8_t>;
  using Vector = hn::Vec<Tag>;
  using Mask = hn::Mask<Tag>;

  static Vector all(char c) { return hn::Set(Tag(), static_cast<uint8_t>(c)); }
  static uint32_t bits(Mask mask) { return static_cast<uint32_t>(hn::BitsFromMask(Tag(), mask)); }
  static Mask at_most(Vector bytes, char limit) { return hn::Eq(hn::Min(bytes, all(limit)), bytes); }

  template <class... Chars>
  Mask matches(char first, Chars... others) const {
    if constexpr (sizeof...(others) == 0) {
      return hn::Eq(bytes_, all(first));
    } else {
      return hn::Or(matches(first), matches(others...));
    }
  }

  Vector bytes_;
};

}  // namespace penstock
