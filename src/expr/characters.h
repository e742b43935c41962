#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/arena.h"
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

// The same from the other end.
inline std::string_view take_last_character(std::string_view& text) {
  size_t start = text.size() - 1;
  while (start > 0 && is_continuation_byte(text[start])) --start;
  const std::string_view character = text.substr(start);
  text.remove_suffix(character.size());
  return character;
}

// Of the first character of `text`, which is not empty.
char32_t code_point_of(std::string_view text);
bool is_white_space(char32_t code_point);

// `text` without the characters at its start, or its end, for which `unwanted` holds.
std::string_view strip_start(std::string_view text, const auto& unwanted) {
  for (std::string_view rest = text; !rest.empty() && unwanted(take_character(rest));) text = rest;
  return text;
}
std::string_view strip_end(std::string_view text, const auto& unwanted) {
  for (std::string_view rest = text; !rest.empty() && unwanted(take_last_character(rest));) text = rest;
  return text;
}

// The offset of `wanted` in `text` at or after `from`, or npos. Unlike `find`, it takes linear time.
size_t find_text(std::string_view text, std::string_view wanted, size_t from = 0);

// What positions and lengths count. The functions below take padded text.
enum class Counting : uint8_t {
  code_points,
  utf16_units,  // A character beyond U+FFFF counts as two.
};

int64_t length_of(std::string_view text, Counting counting);
// The bytes in the fewest characters at the start of `text` that reach `count`, or in all of them.
size_t size_of_first(std::string_view text, int64_t count, Counting counting);
// What lies between two positions, which count from 0 and may be outside the text. Half a character becomes U+FFFD.
std::string_view slice(std::string_view text, int64_t from, int64_t to, Counting counting, Arena& arena);

}  // namespace penstock
