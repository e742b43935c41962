#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "expr/patterns/digits.h"
#include "expr/patterns/locale.h"
#include "expr/workspace.h"

namespace penstock {

// A pattern of Java's DecimalFormat, such as `$#,##0.00;($#,##0.00)`. A locale changes the symbols in the data, but
// never those in the pattern.
class NumberPattern {
 public:
  // Throws an authoring Error.
  explicit NumberPattern(std::string_view pattern);

  // Text, or an error. Halves go to the even neighbour.
  Value format(Value number, const Locale& locale, Workspace& out) const;
  // A decimal, or NULL unless all of `text` fits. Digits may be grouped only if the pattern groups them.
  Value parse(std::string_view text, const Locale& locale, Workspace& scratch) const;

 private:
  struct Affixes {
    std::string prefix;
    std::string suffix;
  };

  std::string take_affix(std::string_view& pattern);
  void take_number(std::string_view& pattern);
  int round(Digits& digits) const;
  void write_digits(const Digits& digits, const Locale& locale, Workspace& out) const;
  bool read_digits(std::string_view& text, const Locale& locale, Workspace& plain) const;

  Affixes positive_;
  Affixes negative_;
  int min_whole_ = 0;
  int max_whole_ = 0;  // Matters only with an exponent.
  int min_places_ = 0;
  int max_places_ = 0;
  int group_size_ = 0;
  int exponent_digits_ = 0;
  int shift_ = 0;  // 2 for a percentage.
  bool always_has_point_ = false;
};

}  // namespace penstock
