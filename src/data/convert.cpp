#include "data/convert.h"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>
#include <sodium/utils.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "data/json_text.h"

namespace penstock {
namespace {

constexpr size_t max_exact_digits = 15;
constexpr std::array<double, max_exact_digits + 1> powers_of_ten = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

Value parse_any_number(std::string_view text) {
  text = trim(text);
  if (text.starts_with('+') && !text.substr(1).starts_with('-')) text.remove_prefix(1);
  const char* end = text.data() + text.size();
  int64_t integer = 0;
  if (const auto read = fast_float::from_chars(text.data(), end, integer); read && read.ptr == end) {
    return Value::integer(integer);
  }
  double real = 0;
  const auto read = fast_float::from_chars(text.data(), end, real);
  const bool underflowed = read.ec == std::errc::result_out_of_range && real == 0;
  return (read || underflowed) && read.ptr == end && std::isfinite(real) ? Value::real(real) : Value();
}

constexpr uint64_t each_byte = 0x0101010101010101;

// Reads padded text of up to eight digits and a point as one word, with no branch on its length. NULL for other text.
Value parse_short_number(std::string_view text) {
  if (text.size() - 1 >= 8) return {};
  const size_t unused_bits = 64 - 8 * text.size();
  uint64_t digits = (load<uint64_t>(text.data()) ^ '0' * each_byte) << unused_bits;
  const uint64_t others = ((digits + 0x76 * each_byte) | digits) & 0x80 * each_byte;
  const auto point = static_cast<size_t>(std::countr_zero(others)) / 8;
  if (others != 0) {
    if ((others & (others - 1)) != 0 || text[point - unused_bits / 8] != '.' || text.size() == 1) return {};
    const uint64_t whole_part = (others >> 7) - 1;
    digits = (digits & whole_part) << 8 | (digits & ~whole_part << 8);
  }
  const uint32_t number = fast_float::parse_eight_digits_unrolled(digits + '0' * each_byte);
  return others == 0 ? Value::integer(number) : Value::real(number / powers_of_ten[7 - point]);
}

Value parse_padded_number(std::string_view text) {
  const Value number = parse_short_number(text);
  return number.is_null() ? parse_number(text) : number;
}

// The eight digits of a number below 100,000,000, as the bytes of a word: 0 to 9, the first lowest.
[[gnu::always_inline]] inline uint64_t spread_digits(uint64_t number) {
  const uint64_t fours = number / 10'000 | number % 10'000 << 32;
  const uint64_t hundreds = (fours * 10'486 >> 20) & 0x7F'0000'007F;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000F'000F'000F'000F;
  return tens | (twos - 10 * tens) << 8;
}

// Has no branch on the length of most numbers, which varies too much to be predicted.
[[gnu::always_inline]] inline char* format_integer(char* out, int64_t number) {
  if (number < 0 || number >= 100'000'000) return std::to_chars(out, out + 20, number).ptr;
  const uint64_t digits = spread_digits(static_cast<uint64_t>(number));
  const int zeros = std::countr_zero(digits | uint64_t{1} << 56) / 8;
  return store(out, (digits + '0' * each_byte) >> 8 * zeros) - zeros;
}

template <class Real>
char* format_shortest(char* out, Real value) {
  std::array<char, 2 * max_scalar_size> shortest{};
  char* end = std::copy(shortest.data(), fmt::format_to(shortest.data(), FMT_COMPILE("{}"), value), out);
  const bool whole = std::none_of(out, end, [](char c) { return c == '.' || c == 'e'; });
  return whole ? std::copy_n(".0", 2, end) : end;
}

char* format_real(char* out, double value) {
  // Most reals in data are amounts with few decimals. Up to 15 digits identify a double, so if those read back
  // exactly they are its shortest form, at a third of the cost of finding it.
  constexpr int64_t scale = 10'000;
  const double size = std::abs(value);
  if (size < 1e11) {
    const auto scaled =
        static_cast<int64_t>(size * scale + 0.5);  // NOLINT(bugprone-incorrect-roundings): checked next.
    if (static_cast<double>(scaled) / scale == size) {
      if (std::signbit(value)) *out++ = '-';
      out = store(format_integer(out, scaled / scale), '.');
      const uint64_t decimals = spread_digits(static_cast<uint64_t>(scaled % scale)) >> 32;
      store(out, decimals + '0' * each_byte);
      return out + 8 - std::countl_zero(decimals | 1) / 8;
    }
  }
  return format_shortest(out, value);
}

bool passes_through(Value value) { return value.is_null() || value.is_error(); }

}  // namespace

Value parse_number(std::string_view text) {
  // A short plain decimal is a quotient of two exact doubles, which division rounds correctly.
  const bool negative = text.starts_with('-');
  const std::string_view body = text.substr(negative ? 1 : 0);
  if (body.empty() || body.size() > max_exact_digits) return parse_any_number(text);
  int64_t digits = 0;
  size_t point = body.size();
  for (size_t i = 0; i < body.size(); ++i) {
    if (is_digit(body[i])) {
      digits = digits * 10 + (body[i] - '0');
    } else if (body[i] == '.' && point == body.size() && body.size() > 1) {
      point = i;
    } else {
      return i == 0 && body[0] > '9' ? Value() : parse_any_number(text);
    }
  }
  if (point == body.size()) return Value::integer(negative ? -digits : digits);
  const double real = static_cast<double>(digits) / powers_of_ten[body.size() - point - 1];
  return Value::real(negative ? -real : real);
}

Value to_number_slow(Value value) {
  if (value.is_textual() || value.type() == Type::numeral || value.type() == Type::decimal) {
    if (const Value number = parse_padded_number(value.bytes()); !number.is_null()) return number;
    if (!value.is_textual()) return Value::error("the number is too large");
  }
  if (value.type() == Type::real32) return Value::real(value.as_real());
  if (value.type() == Type::boolean) return Value::integer(value.as_integer());
  return passes_through(value) ? value : Value::error("the value is not a number");
}

Value to_integer(Value value) {
  if (value.type() == Type::decimal) value = value.moved_to(value.bytes().substr(0, value.bytes().find('.')));
  const Value number = to_number(value);
  if (number.type() != Type::real) return number;
  const double real = number.as_real();
  // -2^63 itself is left out: integers just below it round to it.
  if (std::abs(real) >= 0x1p63) return Value::error("the number does not fit a bigint");
  if (value.type() == Type::text || (value.type() == Type::cell && real != std::trunc(real))) {
    return Value::error("the text is not a whole number");
  }
  return Value::integer(static_cast<int64_t>(real));
}

Value to_real(Value value) {
  const Value number = to_number(value);
  return number.type() == Type::integer ? Value::real(as_double(number)) : number;
}

Value to_boolean(Value value) {
  if (value.type() == Type::boolean || passes_through(value)) return value;
  if (value.is_textual()) {
    const std::string_view text = trim(value.bytes());
    if (text == "1" || same_name(text, "true")) return Value::boolean(true);
    if (text == "0" || same_name(text, "false")) return Value::boolean(false);
  } else if (const Value number = to_number(value); !number.is_error()) {
    return Value::boolean(as_double(number) != 0);
  }
  return Value::error("the value is neither true nor false");
}

Value to_time(Value value) {
  if (value.is_textual()) {
    const std::optional<Time> time = parse_time(trim(value.bytes()));
    return time ? Value::time(*time) : Value::error("the text is not an ISO 8601 time, such as 2026-03-04T10:00:00Z");
  }
  if (value.type() == Type::time || passes_through(value)) return value;
  if (value.type() == Type::date) return Value::time(value.as_time());
  return Value::error(to_number(value).is_error() ? "the value is not a time"
                                                  : "a number is not a time; count from an epoch with DATEADD");
}

Value to_text(Value value, Arena& arena) {
  if (passes_through(value)) return value;
  if (value.is_nested()) return Value::error("an array or record is not text");
  if (value.type() == Type::binary) {
    char* out = arena.allocate(base64_size(value.bytes().size()));
    return Value::text({out, write_base64(out, value.bytes())});
  }
  if (value.has_bytes()) return Value::text(value.bytes());
  char* out = arena.allocate(max_scalar_size);
  return Value::text({out, format_scalar(out, value)});
}

Value as_spelled(Value value) {
  if (!value.is_textual() && value.type() != Type::numeral) return value;
  const std::string_view text = value.bytes();
  if (text.size() >= 10 && text[4] == '-') {
    if (const std::optional<Time> time = parse_time(trim(text))) return Value::time(*time);
  }
  const Value number = parse_padded_number(text);
  return number.is_null() ? value : number;
}

Value make_decimal(__int128_t unscaled, int scale, Arena& arena) {
  const __uint128_t size = unscaled < 0 ? -static_cast<__uint128_t>(unscaled) : static_cast<__uint128_t>(unscaled);
  char* out = arena.allocate(static_cast<size_t>(scale) + 42);
  char* end = fmt::format_to(out, FMT_COMPILE("{}{:0{}}"), unscaled < 0 ? "-" : "", size, scale + 1);
  if (scale > 0) {
    std::copy_backward(end - scale, end, end + 1);
    *(end++ - scale) = '.';
  }
  return Value::of_bytes(Type::decimal, {out, end});
}

std::optional<DecimalParts> decimal_parts(Value decimal) {
  const std::string_view text = decimal.bytes();
  DecimalParts parts;
  int digits = 0;
  for (const char c : text) {
    if (!is_digit(c) || (c == '0' && digits == 0)) continue;
    if (++digits > 38) return std::nullopt;
    parts.unscaled = parts.unscaled * 10 + (c - '0');
  }
  if (text.starts_with('-')) parts.unscaled = -parts.unscaled;
  if (text.contains('.')) parts.scale = static_cast<int>(text.size() - text.find('.') - 1);
  return parts;
}

Value checked_real(double value) {
  return std::isfinite(value) ? Value::real(value) : Value::error("the result is not a finite number");
}

Value checked_time(Time time) {
  return time >= 0 && time <= last_valid_time ? Value::time(time)
                                              : Value::error("the time is outside the years 1 to 9999");
}

char* format_scalar(char* out, Value value) {
  switch (value.type()) {
    case Type::integer: return format_integer(out, value.as_integer());
    case Type::real: return format_real(out, value.as_real());
    case Type::real32: return format_shortest(out, static_cast<float>(value.as_real()));
    case Type::time: return format_time(value.as_time(), out);
    case Type::date: return std::find(out, format_time(value.as_time(), out), 'T');
    default: return value.is_true() ? std::copy_n("true", 4, out) : std::copy_n("false", 5, out);
  }
}

char* write_base64(char* out, std::string_view bytes) {
  const size_t size = base64_size(bytes.size());
  const auto* from = reinterpret_cast<const uint8_t*>(bytes.data());
  return sodium_bin2base64(out, size + 1, from, bytes.size(), sodium_base64_VARIANT_ORIGINAL) + size;
}

Value mask_whole(Value value, Arena& arena) {
  if (passes_through(value)) return value;
  const size_t length = count_characters(display_text(value, arena));
  char* out = arena.allocate(length);
  return Value::text({out, std::fill_n(out, length, 'x')});
}

std::string_view type_name(Value value) {
  switch (value.type()) {
    case Type::boolean: return "bit";
    case Type::integer: return "bigint";
    case Type::real:
    case Type::real32:
    case Type::decimal:
    case Type::numeral: return "float";
    case Type::date:
    case Type::time: return "datetime";
    case Type::binary: return "binary";
    case Type::text:
    case Type::cell: return "nvarchar(max)";
    case Type::array: return "array";
    case Type::record:
    case Type::raw_row: return "record";
    case Type::null:
    case Type::error: break;
  }
  return "null";
}

}  // namespace penstock
