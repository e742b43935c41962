#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace penstock {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }
constexpr bool is_continuation_byte(char c) { return (static_cast<unsigned char>(c) & 0xC0) == 0x80; }

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

// Code points in UTF-8 text.
size_t count_characters(std::string_view text);

// The form under which names that differ only in case are equal.
std::string fold_name(std::string_view name);
bool same_name(std::string_view a, std::string_view b);

// "Did you mean 'x'?" for the candidate closest to `name`; empty if there are none.
std::string suggest_nearest(std::string_view name, std::span<const std::string> candidates);
// The same when one is close enough to be a slip of the keys; otherwise the choices, if they are few.
std::string suggest(std::string_view name, std::span<const std::string> candidates);

std::string join(std::span<const std::string> parts, std::string_view separator);
std::vector<std::string_view> split(std::string_view text, char separator);

}  // namespace penstock
