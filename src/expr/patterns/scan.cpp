#include "expr/patterns/scan.h"

#include "base/error.h"

namespace penstock {

std::string take_quoted(std::string_view& text) {
  if (take_text(text, "''")) return "'";
  std::string quoted;
  for (;;) {
    const size_t end = text.find('\'', 1);
    if (end == std::string_view::npos) {
      throw Error::authoring("A quote in the pattern is not closed", {}, "Write '' for a quote of its own.");
    }
    quoted += text.substr(1, end - 1);
    text.remove_prefix(end + 1);
    if (!text.starts_with('\'')) return quoted;
    quoted += '\'';
  }
}

}  // namespace penstock
