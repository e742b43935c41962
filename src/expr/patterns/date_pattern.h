#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "expr/patterns/locale.h"
#include "expr/patterns/time_zone.h"
#include "expr/workspace.h"

namespace penstock {

// A pattern of Java's SimpleDateFormat, such as `dd MMM yyyy HH:mm`.
class DatePattern {
 public:
  // Throws an authoring Error.
  explicit DatePattern(std::string_view pattern);

  // In UTC.
  void write(Time time, const Locale& locale, Workspace& out) const;
  // `zone` is for text that gives none. All of the text must fit, and an impossible date is refused. Two digits
  // for `yy` are a year from 1950 to 2049.
  std::optional<Time> parse(std::string_view text, const Locale& locale, const TimeZone& zone) const;
  // The same, but as in Java anything may follow the pattern's end. That is left in `text`.
  std::optional<Time> take(std::string_view& text, const Locale& locale, const TimeZone& zone) const;

 private:
  // A run of one letter or, with none, plain text.
  struct Item {
    char letter = 0;
    size_t count = 0;
    std::string text;

    bool is_number() const;
  };
  class Reading;

  std::vector<Item> items_;
};

}  // namespace penstock
