#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "data/value.h"

// Arithmetic on the calendar in UTC.
namespace penstock {

enum class DatePart : uint8_t {
  year,
  quarter,
  month,
  day_of_year,
  day,
  week,     // Weeks begin on Sunday, and week 1 holds 1 January.
  weekday,  // Sunday is 1.
  hour,
  minute,
  second,
  millisecond,
  microsecond,
};

inline constexpr std::array<std::string_view, 12> month_names = {"January",   "February", "March",    "April",
                                                                 "May",       "June",     "July",     "August",
                                                                 "September", "October",  "November", "December"};
inline constexpr std::array<std::string_view, 7> weekday_names = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                                                  "Thursday", "Friday", "Saturday"};

// By its SQL name or abbreviation. Throws an authoring Error that suggests one.
DatePart parse_date_part(std::string_view name);

int64_t date_part(DatePart part, Time time);
// A time, or an error. Adding months stops at the last day of a shorter one.
Value add_to_time(DatePart part, int64_t count, Time time);
// The boundaries of `part` that lie between two times.
int64_t boundaries_crossed(DatePart part, Time from, Time to);

}  // namespace penstock
