#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/text.h"

// Stepping through valid UTF-8 by code points.
namespace penstock {

// `text` must be padded.
inline bool is_ascii(std::string_view text) {
  uint64_t seen = 0;
  for (; text.size() >= 8; text.remove_prefix(8)) seen |= load<uint64_t>(text.data());
  if (!text.empty()) seen |= load<uint64_t>(text.data()) << (64 - 8 * text.size());
  return (seen & 0x8080808080808080) == 0;
}

// Removes the first character of `text`, which is not empty, and returns its bytes.
inline std::string_view take_character(std::string_view& text) {
  size_t size = 1;
  while (size < text.size() && is_continuation_byte(text[size])) ++size;
  const std::string_view character = text.substr(0, size);
  text.remove_prefix(size);
  return character;
}

}  // namespace penstock
