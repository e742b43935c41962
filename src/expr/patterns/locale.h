#pragma once

#include <array>
#include <string>
#include <string_view>

#include "base/buffer.h"

// What differs between languages and character sets. It comes from ICU, which is loaded only when first needed.
namespace penstock {

struct Locale {
  // For a BCP 47 tag such as `de` or `fr-CA`; English if it is empty. Throws an authoring Error for an unknown one.
  explicit Locale(std::string_view tag);

  std::string decimal_point = ".";
  std::string group_separator = ",";
  std::string minus = "-";
  std::string currency = "$";
  std::array<std::string, 12> months;
  std::array<std::string, 12> short_months;
  std::array<std::string, 7> weekdays;  // From Sunday.
  std::array<std::string, 7> short_weekdays;
  std::array<std::string, 2> day_halves = {"AM", "PM"};
};

// A character set, by a name such as `Windows-1252`. What it cannot hold or read becomes its mark of substitution.
class Charset {
 public:
  // Throws an authoring Error for an unknown name.
  explicit Charset(std::string_view name);

  // Each result is `input` itself, or lasts until the next call.
  std::string_view encode(std::string_view input);
  std::string_view decode(std::string_view input);

 private:
  std::string_view convert(const char* from, const char* to, std::string_view input);

  std::string name_;
  Buffer converted_;
};

}  // namespace penstock
