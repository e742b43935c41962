#pragma once

#include <cstdint>
#include <string_view>

#include "base/arena.h"
#include "data/value.h"

// Values to and from the numbers and bytes that Avro and Parquet both store them as. What has no Value gives an error.
namespace penstock {

enum class TimeUnit : uint8_t { day, second, millisecond, microsecond, nanosecond };

// From a count since 1970. Days give a date, and nanoseconds are cut to ticks.
Value time_from_epoch(int64_t count, TimeUnit unit);
// The reverse, for a date or time that the unit can hold.
int64_t count_since_epoch(Value time, TimeUnit unit);
// Text such as `13:05:00.25`, from a count since midnight.
Value time_of_day(int64_t count, TimeUnit unit, Arena& arena);

Value finite_real(double value);
Value finite_real32(float value);
// The bytes are not copied, and need no padding to be checked.
Value checked_text(std::string_view bytes);
Value uuid_text(std::string_view sixteen_bytes, Arena& arena);

inline constexpr int max_decimal_scale = 76;
// From two's complement with the highest byte first. The scale is from 0 to `max_decimal_scale`.
Value decimal_from_bytes(std::string_view bytes, int scale, Arena& arena);

inline constexpr int stored_decimal_digits = 38;
inline constexpr size_t stored_decimal_size = 16;
// Writes any number that such a decimal can hold in the same form, and returns the end.
char* store_decimal(char* out, Value number, int scale);
// Of any number.
double stored_real(Value number);

}  // namespace penstock
