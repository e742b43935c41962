#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "base/arena.h"
#include "data/value.h"

// Conversions between types. NULL and errors pass through; what cannot be converted becomes an error.
namespace penstock {

// The integer or real that decimal `text` spells, spaces around it aside; else NULL.
Value parse_number(std::string_view text);

Value to_number_slow(Value value);
// An integer or a real.
inline Value to_number(Value value) {
  return value.type() == Type::integer || value.type() == Type::real ? value : to_number_slow(value);
}
// Cuts a real toward zero. Text must spell an integer.
Value to_integer(Value value);
Value to_real(Value value);
Value to_boolean(Value value);
// A date becomes its midnight.
Value to_time(Value value);
// Arrays and records are not converted. Binary becomes base64.
Value to_text(Value value, Arena& arena);

// The number or time that a numeral, cell or text spells; otherwise the value itself.
Value as_spelled(Value value);

// The decimal `unscaled` / 10^`scale`. `scale` is not negative.
Value make_decimal(__int128_t unscaled, int scale, Arena& arena);
struct DecimalParts {
  __int128_t unscaled = 0;
  int scale = 0;
};
// The reverse, for a decimal of up to 38 digits.
std::optional<DecimalParts> decimal_parts(Value decimal);

// Of an integer or a real.
inline double as_double(Value number) {
  return number.type() == Type::real ? number.as_real() : static_cast<double>(number.as_integer());
}
// An error unless finite.
Value checked_real(double value);
// An error outside the years 1 to 9999.
Value checked_time(Time time);

inline constexpr size_t max_scalar_size = 32;
// Writes a value that has no bytes and is not NULL as text, and returns the end. A whole real keeps its `.0`.
char* format_scalar(char* out, Value value);

constexpr size_t base64_size(size_t byte_count) { return (byte_count + 2) / 3 * 4; }
// Writes to padded memory, and returns the end.
char* write_base64(char* out, std::string_view bytes);

// One `x` for each character of the value's text. NULL stays NULL.
Value mask_whole(Value value, Arena& arena);

// The SQL name of the value's type.
std::string_view type_name(Value value);

}  // namespace penstock
