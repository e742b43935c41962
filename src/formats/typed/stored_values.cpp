#include "formats/typed/stored_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "base/text.h"
#include "data/convert.h"
#include "data/json_text.h"

namespace penstock {
namespace {

constexpr int64_t nanoseconds_per_tick = 100;
constexpr size_t max_decimal_size = 32;

// Not for nanoseconds.
Duration ticks_in(TimeUnit unit) {
  constexpr Duration ticks[] = {one_day, one_second, one_millisecond, one_microsecond};
  return ticks[static_cast<size_t>(unit)];
}

// Far outside the valid times if the count is too large.
Duration to_ticks(int64_t count, TimeUnit unit) {
  if (unit == TimeUnit::nanosecond) return floor_div(count, nanoseconds_per_tick);
  Duration ticks = 0;
  const bool overflows = __builtin_mul_overflow(count, ticks_in(unit), &ticks);
  return overflows || ticks > last_valid_time ? -last_valid_time : ticks;
}

// Long division of the bytes, for what 128 bits cannot hold.
Value wide_decimal(std::string_view bytes, int scale, Arena& arena) {
  std::array<uint8_t, max_decimal_size> storage{};
  const std::span<uint8_t> size(storage.data(), bytes.size());
  const bool negative = static_cast<int8_t>(bytes[0]) < 0;
  unsigned carry = negative ? 1 : 0;
  for (size_t i = size.size(); i-- > 0; carry >>= 8) {
    carry += static_cast<uint8_t>(negative ? ~bytes[i] : bytes[i]);
    size[i] = static_cast<uint8_t>(carry);
  }
  constexpr size_t room = 3 * max_decimal_size;
  char* const end = arena.allocate(room) + room;
  char* out = end;
  for (int digits = 0; digits <= scale || std::ranges::any_of(size, std::identity()); ++digits) {
    if (digits == scale && scale > 0) *--out = '.';
    unsigned rest = 0;
    for (uint8_t& byte : size) {
      rest = rest << 8 | byte;
      byte = static_cast<uint8_t>(rest / 10);
      rest %= 10;
    }
    *--out = static_cast<char>('0' + rest);
  }
  if (negative) *--out = '-';
  return Value::of_bytes(Type::decimal, {out, end});
}

}  // namespace

Value time_from_epoch(int64_t count, TimeUnit unit) {
  const Value time = checked_time(unix_epoch + to_ticks(count, unit));
  return unit == TimeUnit::day && !time.is_error() ? Value::date(time.as_time()) : time;
}

int64_t count_since_epoch(Value time, TimeUnit unit) {
  const Duration ticks = time.as_time() - unix_epoch;
  return unit == TimeUnit::nanosecond ? ticks * nanoseconds_per_tick : ticks / ticks_in(unit);
}

Value time_of_day(int64_t count, TimeUnit unit, Arena& arena) {
  const Duration ticks = to_ticks(count, unit);
  if (ticks < 0 || ticks >= one_day) return Value::error("the time of day is not within a day");
  char* whole = arena.allocate(formatted_time_size);
  const std::string_view time(whole, format_time(ticks, whole) - 1);
  std::string_view text = time.substr(0, time.find_last_not_of('0') + 1).substr(time.find('T') + 1);
  if (text.ends_with('.')) text.remove_suffix(1);
  return Value::text(text);
}

Value finite_real(double value) {
  return std::isfinite(value) ? Value::real(value) : Value::error("the number is NaN or infinite");
}

Value finite_real32(float value) { return std::isfinite(value) ? Value::real32(value) : finite_real(value); }

Value checked_text(std::string_view bytes) {
  return is_valid_utf8(bytes) ? Value::text(bytes) : Value::error("the text is not valid UTF-8");
}

Value uuid_text(std::string_view sixteen_bytes, Arena& arena) {
  const auto high = std::byteswap(load<uint64_t>(sixteen_bytes.data()));
  const auto low = std::byteswap(load<uint64_t>(sixteen_bytes.data() + 8));
  char* out = arena.allocate(36);
  return Value::text({out, fmt::format_to(out, "{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xFFFF,
                                          high & 0xFFFF, low >> 48, low << 16 >> 16)});
}

Value decimal_from_bytes(std::string_view bytes, int scale, Arena& arena) {
  if (bytes.size() > max_decimal_size) return Value::error("the decimal has over 76 digits");
  if (bytes.size() > sizeof(__int128_t)) return wide_decimal(bytes, scale, arena);
  __uint128_t bits = !bytes.empty() && static_cast<int8_t>(bytes[0]) < 0 ? ~__uint128_t{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<uint8_t>(byte);
  return make_decimal(static_cast<__int128_t>(bits), scale, arena);
}

char* store_decimal(char* out, Value number, int scale) {
  std::array<char, 2 * stored_decimal_digits> digits{};
  if (number.type() == Type::real) {
    const char* end = std::to_chars(digits.begin(), digits.end(), number.as_real(), std::chars_format::fixed).ptr;
    number = Value::text({digits.data(), end});
  }
  DecimalParts parts = number.has_bytes() ? *decimal_parts(number) : DecimalParts{number.as_integer()};
  for (; parts.scale < scale; ++parts.scale) parts.unscaled *= 10;
  const auto bits = static_cast<__uint128_t>(parts.unscaled);
  return store(store(out, std::byteswap(static_cast<uint64_t>(bits >> 64))),
               std::byteswap(static_cast<uint64_t>(bits)));
}

double stored_real(Value number) {
  const double real = as_double(to_number(number));
  return real == 0 && number.type() == Type::numeral && number.bytes().starts_with('-') ? -0.0 : real;
}

}  // namespace penstock
