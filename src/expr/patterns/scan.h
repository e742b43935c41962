#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"

// Each of these removes something from the start of `text`, if it is there.
namespace penstock {

inline bool take_text(std::string_view& text, std::string_view wanted) {
  const bool found = text.starts_with(wanted);
  if (found) text.remove_prefix(wanted.size());
  return found;
}

// In any case.
inline bool take_word(std::string_view& text, std::string_view wanted) {
  const bool found = !wanted.empty() && same_name(text.substr(0, wanted.size()), wanted);
  if (found) text.remove_prefix(std::min(wanted.size(), text.size()));
  return found;
}

// From one to `most` digits, which is at most 9.
inline std::optional<int> take_digits(std::string_view& text, size_t most) {
  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  int number = 0;
  for (; most > 0 && !text.empty() && is_digit(text.front()); --most, text.remove_prefix(1)) {
    number = number * 10 + (text.front() - '0');
  }
  return number;
}

// What Java's patterns quote with `'`, or one quote for two. `text` starts with a quote. Throws an authoring Error.
std::string take_quoted(std::string_view& text);

}  // namespace penstock
