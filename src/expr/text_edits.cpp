#include "expr/text_edits.h"

#include <utf8proc.h>

#include "expr/characters.h"

namespace penstock {

void append_in_case(std::string_view text, LetterCase wanted, Workspace& out) {
  if (is_ascii(text)) {
    const char first = wanted == LetterCase::upper ? 'a' : 'A';
    char* to = out.extend(text.size());
    if (to == nullptr) return;
    for (const char c : text) *to++ = static_cast<char>(static_cast<unsigned char>(c - first) < 26 ? c ^ 0x20 : c);
    return;
  }
  while (!text.empty()) {
    const auto point = static_cast<utf8proc_int32_t>(code_point_of(take_character(text)));
    // The library makes ß a capital ẞ, which neither .NET nor Java does.
    const utf8proc_int32_t upper = point == U'ß' ? point : utf8proc_toupper(point);
    out.append_character(static_cast<char32_t>(wanted == LetterCase::upper ? upper : utf8proc_tolower(point)));
  }
}

Value replace_all(std::string_view text, std::string_view old, std::string_view replacement, Workspace& out) {
  size_t found = old.empty() ? std::string_view::npos : find_text(text, old);
  if (found == std::string_view::npos) return Value::text(text);
  for (; found != std::string_view::npos; found = find_text(text, old)) {
    out.append(text.substr(0, found));
    out.append(replacement);
    text.remove_prefix(found + old.size());
  }
  out.append(text);
  return out.text();
}

Value translate(std::string_view text, std::string_view from, std::string_view to, Workspace& out) {
  while (!text.empty()) {
    const std::string_view character = take_character(text);
    const size_t found = from.find(character);
    if (found == std::string_view::npos) {
      out.append(character);
    } else {
      const int64_t index = length_of(from.substr(0, found), Counting::code_points);
      out.append(slice(to, index, index + 1, Counting::code_points, out.arena()));
    }
  }
  return out.text();
}

}  // namespace penstock
