#include "expr/characters.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>

namespace penstock {
namespace {

int64_t width(char first_byte, Counting counting) {
  return counting == Counting::utf16_units && static_cast<unsigned char>(first_byte) >= 0xF0 ? 2 : 1;
}

// Removes characters until they reach `count`, and says whether the last of them went past it.
bool skip(std::string_view& text, int64_t count, Counting counting) {
  if (count <= 0) return false;
  if (const std::string_view start = text.substr(0, static_cast<size_t>(count)); is_ascii(start)) {
    text.remove_prefix(start.size());
    return false;
  }
  while (count > 0 && !text.empty()) count -= width(take_character(text).front(), counting);
  return count < 0;
}

}  // namespace

char32_t code_point_of(std::string_view text) {
  utf8proc_int32_t point = static_cast<unsigned char>(text.front());
  if (point >= 0x80) utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &point);
  return static_cast<char32_t>(point);
}

bool is_white_space(char32_t code_point) {
  if (code_point < 0x80) return code_point == ' ' || (code_point >= '\t' && code_point <= '\r');
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(code_point));
  return code_point == 0x85 || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

size_t find_text(std::string_view text, std::string_view wanted, size_t from) {
  if (wanted.size() <= 8 || from >= text.size()) return text.find(wanted, from);
  const void* found = memmem(text.data() + from, text.size() - from, wanted.data(), wanted.size());
  return found == nullptr ? std::string_view::npos : static_cast<size_t>(static_cast<const char*>(found) - text.data());
}

int64_t length_of(std::string_view text, Counting counting) {
  if (is_ascii(text)) return std::ssize(text);
  int64_t length = 0;
  for (const char byte : text) length += is_continuation_byte(byte) ? 0 : width(byte, counting);
  return length;
}

size_t size_of_first(std::string_view text, int64_t count, Counting counting) {
  std::string_view rest = text;
  skip(rest, count, counting);
  return text.size() - rest.size();
}

std::string_view slice(std::string_view text, int64_t from, int64_t to, Counting counting, Arena& arena) {
  from = std::max<int64_t>(from, 0);
  if (to <= from) return text.substr(0, 0);
  const bool starts_halfway = skip(text, from, counting);
  std::string_view after = text;
  const bool ends_halfway = skip(after, to - from - int64_t{starts_halfway}, counting);
  text.remove_suffix(after.size() + (ends_halfway ? 4 : 0));
  if (!starts_halfway && !ends_halfway) return text;

  constexpr std::string_view replacement = "\uFFFD";
  char* out = arena.allocate(text.size() + 2 * replacement.size());
  char* end = std::ranges::copy(text, starts_halfway ? std::ranges::copy(replacement, out).out : out).out;
  return {out, ends_halfway ? std::ranges::copy(replacement, end).out : end};
}

}  // namespace penstock
