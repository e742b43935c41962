#include "expr/patterns/locale.h"

#define U_SHOW_CPLUSPLUS_API 0
#define U_SHOW_CPLUSPLUS_HEADER_API 0
#include <fmt/format.h>
#include <unicode/ucnv.h>
#include <unicode/udat.h>
#include <unicode/unum.h>
#include <unicode/ures.h>
#include <unicode/ustring.h>

#include <algorithm>
#include <cctype>
#include <memory>
#include <span>

#include "base/error.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "data/json_text.h"
#include "expr/calendar.h"

// ICU's headers turn each function's name into one with the version in it.
#define ICU_SYMBOL_NAME(name) #name
#define ICU(function) icu().find<decltype(function)>(ICU_SYMBOL_NAME(function))

namespace penstock {
namespace {

const SharedLibrary& icu() {
  static const SharedLibrary library("libicui18n.so." U_ICU_VERSION_SHORT, "locales and character sets");
  return library;
}

// Gives the UTF-8 of what `read(buffer, capacity, status)` writes in UTF-16.
std::string read_symbol(const auto& read) {
  std::array<UChar, 64> wide{};
  std::array<char, 256> narrow{};
  UErrorCode status = U_ZERO_ERROR;
  const int32_t length = read(wide.data(), wide.size(), &status);
  int32_t size = 0;
  ICU(u_strToUTF8)(narrow.data(), narrow.size(), &size, wide.data(), length, &status);
  return {narrow.data(), U_SUCCESS(status) ? static_cast<size_t>(size) : 0};
}

void read_from_icu(std::string_view tag, Locale& locale) {
  std::string id(tag);
  std::ranges::replace_if(id, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  UErrorCode status = U_ZERO_ERROR;
  ICU(ures_close)(ICU(ures_open)(nullptr, id.c_str(), &status));
  const bool known = status != U_USING_DEFAULT_WARNING;
  const std::unique_ptr<UNumberFormat, decltype(&unum_close)> numbers(
      ICU(unum_open)(UNUM_DECIMAL, nullptr, 0, id.c_str(), nullptr, &status), ICU(unum_close));
  const std::unique_ptr<UDateFormat, decltype(&udat_close)> dates(
      ICU(udat_open)(UDAT_SHORT, UDAT_SHORT, id.c_str(), u"UTC", -1, nullptr, 0, &status), ICU(udat_close));
  if (!known || U_FAILURE(status)) {
    throw Error::authoring(fmt::format("There is no locale '{}'", tag), {},
                           "Write a language tag such as de or fr-CA.");
  }
  const auto symbol = [&](UNumberFormatSymbol which) {
    return read_symbol([&](auto... result) { return ICU(unum_getSymbol)(numbers.get(), which, result...); });
  };
  locale.decimal_point = symbol(UNUM_DECIMAL_SEPARATOR_SYMBOL);
  locale.group_separator = symbol(UNUM_GROUPING_SEPARATOR_SYMBOL);
  locale.minus = symbol(UNUM_MINUS_SIGN_SYMBOL);
  locale.currency = symbol(UNUM_CURRENCY_SYMBOL);
  const auto read_names = [&](UDateFormatSymbolType type, int32_t index, std::span<std::string> names) {
    for (std::string& name : names) {
      name = read_symbol([&](auto... result) { return ICU(udat_getSymbols)(dates.get(), type, index++, result...); });
    }
  };
  read_names(UDAT_MONTHS, 0, locale.months);
  read_names(UDAT_SHORT_MONTHS, 0, locale.short_months);
  read_names(UDAT_WEEKDAYS, UCAL_SUNDAY, locale.weekdays);
  read_names(UDAT_SHORT_WEEKDAYS, UCAL_SUNDAY, locale.short_weekdays);
  read_names(UDAT_AM_PMS, 0, locale.day_halves);
}

constexpr const char* utf8 = "UTF-8";

}  // namespace

Locale::Locale(std::string_view tag) {
  const auto abbreviated = [](std::string_view name) { return name.substr(0, 3); };
  std::ranges::copy(month_names, months.begin());
  std::ranges::transform(month_names, short_months.begin(), abbreviated);
  std::ranges::copy(weekday_names, weekdays.begin());
  std::ranges::transform(weekday_names, short_weekdays.begin(), abbreviated);
  if (!tag.empty()) read_from_icu(tag, *this);
}

Charset::Charset(std::string_view name) : name_(same_name(name, utf8) ? utf8 : name) {
  if (name_ == utf8) return;
  UErrorCode status = U_ZERO_ERROR;
  if (ICU(ucnv_countAliases)(name_.c_str(), &status) == 0) {
    throw Error::authoring(fmt::format("There is no character set '{}'", name), {},
                           "Write one such as UTF-8, UTF-16LE or Windows-1252.");
  }
  if (same_name(name, "UTF-16")) name_ = "UTF-16,version=2";  // Big-endian unless marked, as in Java.
}

std::string_view Charset::encode(std::string_view input) {
  return name_ == utf8 ? input : convert(utf8, name_.c_str(), input);
}

std::string_view Charset::decode(std::string_view input) {
  return name_ == utf8 && is_valid_utf8(input) ? input : convert(name_.c_str(), utf8, input);
}

std::string_view Charset::convert(const char* from, const char* to, std::string_view input) {
  static const auto icu_convert = ICU(ucnv_convert);
  for (auto capacity = static_cast<int32_t>(input.size());;) {
    UErrorCode status = U_ZERO_ERROR;
    char* out = converted_.room(static_cast<size_t>(capacity));
    capacity = icu_convert(to, from, out, capacity, input.data(), static_cast<int32_t>(input.size()), &status);
    if (status == U_BUFFER_OVERFLOW_ERROR) continue;
    if (U_FAILURE(status)) throw Error::failure(fmt::format("Cannot convert text from {} to {}", from, to));
    return {out, static_cast<size_t>(capacity)};
  }
}

}  // namespace penstock
