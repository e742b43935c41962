#include <algorithm>
#include <array>

#include "base/text.h"
#include "expr/calendar.h"
#include "expr/define.h"
#include "expr/patterns/date_pattern.h"
#include "expr/patterns/number_pattern.h"
#include "expr/patterns/scan.h"
#include "lang/dataflow/library.h"
#include "lang/dataflow/settings.h"
#include "lang/dataflow/values.h"

namespace penstock::dataflow {
namespace {

using Text = std::string_view;
using Option = std::optional<Text>;

Value unconvertible() { return Value::error("the value cannot be converted"); }

// Reads text by the number pattern and locale that are a call's arguments from `index` on.
class NumberReader {
 public:
  NumberReader(const CallSite& site, size_t index) : patterns_(site, index), locales_(site, index + 1) {}

  // Anything but text, and text with no pattern, is left as it is.
  Value read(Value value, Option pattern, Option tag, Workspace& scratch) {
    if (!pattern || !value.is_textual()) return value;
    const NumberPattern* prepared = patterns_[*pattern];
    const Locale* locale = locales_[tag.value_or("")];
    if (prepared == nullptr || locale == nullptr) return bad_setting();
    const Value number = prepared->parse(value.bytes(), *locale, scratch);
    return number.is_null() ? unconvertible() : number;
  }

 private:
  Setting<NumberPattern> patterns_;
  Setting<Locale> locales_;
};

template <class Integer>
Value to_integral(Value value) {
  const Value whole = to_integer(value.is_textual() ? to_number(value) : value);
  if (whole.is_error()) return whole;
  const auto narrow = static_cast<Integer>(whole.as_integer());
  // Bytes are often written in hex, from 0x00 to 0xFF.
  const bool wraps = sizeof(Integer) == 1 && !value.is_textual();
  return wraps || narrow == whole.as_integer() ? Value::integer(narrow) : unconvertible();
}

template <Value (*Convert)(Value)>
class ToNumber {
 public:
  explicit ToNumber(const CallSite& site) : reader_(site, 1) {}
  Value operator()(Value value, Option pattern, Option locale, Workspace& scratch) {
    return Convert(reader_.read(value, pattern, locale, scratch));
  }

 private:
  NumberReader reader_;
};

class ToDecimal {
 public:
  explicit ToDecimal(const CallSite& site) : reader_(site, 3) {}

  Value operator()(Value value, std::optional<int64_t> digits, std::optional<int64_t> places, Option pattern,
                   Option locale, Workspace& scratch) {
    const int64_t precision = digits.value_or(10);
    const int64_t scale = places.value_or(std::min<int64_t>(precision, 2));
    std::optional<Digits> number = Digits::of(reader_.read(value, pattern, locale, scratch));
    if (!number || precision < 1 || precision > 38 || scale < 0 || scale > precision) return unconvertible();
    number->round(static_cast<int>(scale), Rounding::half_away);
    if (number->magnitude() > precision - scale) return unconvertible();
    return number->to_decimal(static_cast<int>(scale), scratch.arena());
  }

 private:
  NumberReader reader_;
};

constexpr auto to_flag = [](Value value) {
  if (!value.is_textual()) return to_boolean(value);
  const auto is_it = [&](Text word) { return same_name(word, trim(value.bytes())); };
  if (std::ranges::any_of(std::to_array<Text>({"t", "true", "y", "yes", "1"}), is_it)) return Value::boolean(true);
  if (std::ranges::any_of(std::to_array<Text>({"f", "false", "n", "no", "0"}), is_it)) return Value::boolean(false);
  return unconvertible();
};

// Takes `2024`, `2024-3` or `2024-3-5`.
std::optional<CivilTime> take_loose_date(Text& text) {
  const size_t size_before = text.size();
  CivilTime civil{.year = take_digits(text, 4).value_or(0)};
  if (size_before - text.size() != 4) return std::nullopt;
  if (take_text(text, "-")) civil.month = take_digits(text, 2).value_or(0);
  if (take_text(text, "-")) civil.day = take_digits(text, 2).value_or(0);
  return text.empty() || text.front() == 'T' || text.front() == ' ' ? std::optional(civil) : std::nullopt;
}

// Such a date, then perhaps `9:05`, seconds, a fraction and an offset from UTC.
std::optional<Time> parse_loose_time(Text text, const TimeZone& zone) {
  std::optional<CivilTime> civil = take_loose_date(text);
  if (!civil) return std::nullopt;
  if (!text.empty()) {
    text.remove_prefix(1);
    civil->hour = take_digits(text, 2).value_or(-1);
    civil->minute = take_text(text, ":") ? take_digits(text, 2).value_or(-1) : -1;
    if (take_text(text, ":")) civil->second = take_digits(text, 2).value_or(-1);
  }
  if (take_text(text, ".")) {
    for (Duration unit = one_second / 10; const std::optional<int> digit = take_digits(text, 1); unit /= 10) {
      if (unit >= one_millisecond) civil->fraction += *digit * unit;
    }
  }
  const std::optional<Time> reading = from_civil(*civil);
  text = trim(text);
  if (!reading || text.empty()) return reading.transform([&](Time time) { return zone.from_wall_clock(time); });
  const std::optional<Duration> offset = take_zone_offset(text);
  return offset && text.empty() ? std::optional(*reading - *offset) : std::nullopt;
}

class ToDate {
 public:
  explicit ToDate(const CallSite& site) : patterns_(site, 1), locales_(site, 2) {}

  Value operator()(Value value, Option pattern, Option tag, Arena& arena) {
    if (value.type() == Type::time || value.type() == Type::date) return Value::date(value.as_time());
    Text text = trim(display_text(value, arena));
    std::optional<Time> time;
    if (pattern) {
      const DatePattern* prepared = patterns_[*pattern];
      const Locale* locale = locales_[tag.value_or("")];
      if (prepared == nullptr || locale == nullptr) return bad_setting();
      time = prepared->take(text, *locale, TimeZone());
    } else {
      time = take_loose_date(text).and_then(from_civil);
    }
    return time ? Value::date(*time) : unconvertible();
  }

 private:
  Setting<DatePattern> patterns_;
  Setting<Locale> locales_;
};

class ToTimestamp {
 public:
  explicit ToTimestamp(const CallSite& site) : patterns_(site, 1), zones_(site, 2) {}

  Value operator()(Value value, Option pattern, Option zone_name, Arena& arena) {
    if (value.type() == Type::time || value.type() == Type::date) return to_time(value);
    if (!pattern && value.type() != Type::text && value.type() != Type::boolean) {
      const Value count = to_integer(value);
      if (!count.is_error()) return add_to_time(DatePart::millisecond, count.as_integer(), unix_epoch);
    }
    const DatePattern* prepared = patterns_[pattern.value_or("")];
    const TimeZone* zone = zones_[zone_name.value_or("UTC")];
    if (prepared == nullptr || zone == nullptr) return bad_setting();
    Text text = trim(display_text(value, arena));
    const std::optional<Time> time = pattern ? prepared->take(text, english_, *zone) : parse_loose_time(text, *zone);
    return time ? checked_time(*time) : unconvertible();
  }

 private:
  Setting<DatePattern> patterns_;
  Setting<TimeZone> zones_;
  Locale english_{""};
};

Value plain_string(Value value, Arena& arena) {
  if (value.type() == Type::time) {
    char* out = arena.allocate(formatted_time_size);
    format_time(value.as_time(), out);
    out[10] = ' ';
    return Value::text({out, value.as_time() % one_second < one_millisecond ? 19U : 23U});
  }
  const Text bytes = bytes_of(value, arena);
  return value.type() != Type::binary || is_valid_utf8(bytes) ? Value::text(bytes) : unconvertible();
}

class ToString {
 public:
  // Which kind of pattern it is depends on the value, so a constant is wrong only if it is neither.
  explicit ToString(const CallSite& site) : dates_({}, 1), numbers_({}, 1), locales_(site, 2) {
    const std::optional<Value> pattern = site.constants.size() > 1 ? site.constants[1] : std::nullopt;
    if (pattern && pattern->is_textual() && numbers_[pattern->bytes()] == nullptr) dates_ = {site, 1};
  }

  Value operator()(Value value, Option pattern, Option tag, Workspace& out) {
    if (!pattern) return plain_string(value, out.arena());
    const Locale* locale = locales_[tag.value_or("")];
    if (locale == nullptr) return bad_setting();
    const Value spelled = value.is_textual() ? as_spelled(value) : value;
    if (spelled.type() == Type::time || spelled.type() == Type::date) {
      const DatePattern* prepared = dates_[*pattern];
      if (prepared == nullptr) return bad_setting();
      prepared->write(spelled.as_time(), *locale, out);
      return out.text();
    }
    const NumberPattern* prepared = numbers_[*pattern];
    return prepared == nullptr ? bad_setting() : prepared->format(value, *locale, out);
  }

 private:
  Setting<DatePattern> dates_;
  Setting<NumberPattern> numbers_;
  Setting<Locale> locales_;
};

// Adds a conversion, and then the test of whether it would succeed.
void add_pair(Library& library, Function conversion, std::string_view type, FunctionInfo test) {
  library.add_lenient(conversion, type);
  if (test.description.empty()) test.description = "Whether that would succeed.";
  library.add_test(std::move(test), std::move(conversion));
}

void add_number_conversions(Library& library) {
  add_pair(
      library,
      define<ToNumber<to_integral<int8_t>>>(
          {"toByte(value[, pattern[, locale]])", "An integer of 8 bits. A number wraps around.", "toByte(0xFF)", "-1"}),
      "byte", {"isByte(text)", "", "isByte('128')", "false"});
  add_pair(library,
           define<ToNumber<to_integral<int16_t>>>({"toShort(value[, pattern[, locale]])",
                                                   "An integer of 16 bits, without any fraction.",
                                                   "toShort('$123', '$###')", "123"}),
           "short", {"isShort(text[, pattern])", "", "isShort('40000')", "false"});
  add_pair(library,
           define<ToNumber<to_integral<int32_t>>>({"toInteger(value[, pattern[, locale]])",
                                                   "An integer of 32 bits, without any fraction.", "toInteger('12.7')",
                                                   "12"}),
           "integer", {"isInteger(text[, pattern])", "", "isInteger('twelve')", "false"});
  add_pair(library,
           define<ToNumber<to_integral<int64_t>>>({"toLong(value[, pattern[, locale]])",
                                                   "An integer of 64 bits, without any fraction.",
                                                   "toLong('5,000,000,000', '#,###')", "5000000000"}),
           "long", {"isLong(text[, pattern])", "", "isLong('5000000000')", "true"});
  add_pair(library,
           define<ToNumber<to_real32>>(
               {"toFloat(value[, pattern[, locale]])", "A float of 32 bits.", "toFloat('123.456789')", "123.45679"}),
           "float", {"isFloat(text[, pattern])", "", "isFloat('1e50')", "false"});
  add_pair(library,
           define<ToNumber<to_real>>({"toDouble(value[, pattern[, locale]])", "A float of 64 bits.",
                                      "toDouble('1.234,5', '#,##0.0', 'de')", "1234.5"}),
           "double", {"isDouble(text[, pattern])", "", "isDouble('1e50')", "true"});
  add_pair(library,
           define<ToDecimal>({"toDecimal(value[, precision[, scale[, pattern[, locale]]]])",
                              "An exact number of up to 38 digits: by default 10, with 2 after the point.",
                              "toDecimal('0.1') * 3", "0.30"}),
           "decimal", {"isDecimal(text)", "", "isDecimal('12/12')", "false"});
}

}  // namespace

void add_conversions(Library& library) {
  library.start_family("Conversion");
  library.add_lenient(
      define<ToString>({"toString(value[, pattern[, locale]])",
                        "Text, by a date or number pattern if one is given. Arrays and maps become JSON.",
                        "toString(1234.5, '#,##0.00')", R"("1,234.50")"}),
      "string");
  add_pair(library,
           define({"toBoolean(text)", "True for t, true, y, yes and 1; false for f, false, n, no and 0.",
                   "toBoolean('Yes')", "true"},
                  to_flag),
           "boolean", {"isBoolean(text)", "", "isBoolean('maybe')", "false"});
  add_number_conversions(library);
  add_pair(library,
           define<ToDate>({"toDate(value[, pattern[, locale]])", "A date. With no pattern, from `yyyy[-M[-d]]`.",
                           "toDate('5 mars 2024', 'd MMMM yyyy', 'fr')", R"("2024-03-05")"}),
           "date", {"isDate(text[, pattern])", "", "isDate('2023-2-29')", "false"});
  add_pair(
      library,
      define<ToTimestamp>(
          {"toTimestamp(value[, pattern[, zone]])",
           "A timestamp. With no pattern, from `yyyy-M-d H:mm:ss.SSS`, ISO 8601, or milliseconds since 1970.",
           "toTimestamp('2024-03-05 09:00', 'yyyy-MM-dd HH:mm', 'Asia/Seoul')", R"("2024-03-05T00:00:00.0000000Z")"}),
      "timestamp", {"isTimestamp(text[, pattern[, zone]])", "", "isTimestamp('2024-3-5 9:00:00')", "true"});
}

}  // namespace penstock::dataflow
