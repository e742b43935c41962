#include "expr/calendar.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "data/convert.h"

namespace penstock {
namespace {

// A part is so many months long, or so many ticks.
struct PartInfo {
  std::array<std::string_view, 3> names;
  int months = 0;
  Duration ticks = 0;
};

constexpr std::array<PartInfo, 12> parts = {{
    {{"year", "yy", "yyyy"}, 12},
    {{"quarter", "qq", "q"}, 3},
    {{"month", "mm", "m"}, 1},
    {{"dayofyear", "dy", "y"}, 0, one_day},
    {{"day", "dd", "d"}, 0, one_day},
    {{"week", "wk", "ww"}, 0, 7 * one_day},
    {{"weekday", "dw", "w"}, 0, one_day},
    {{"hour", "hh"}, 0, one_hour},
    {{"minute", "mi", "n"}, 0, one_minute},
    {{"second", "ss", "s"}, 0, one_second},
    {{"millisecond", "ms"}, 0, one_millisecond},
    {{"microsecond", "mcs"}, 0, one_microsecond},
}};

const PartInfo& info_of(DatePart part) { return parts[static_cast<size_t>(part)]; }

int64_t months_since_year_zero(const CivilTime& civil) { return civil.year * 12 + civil.month - 1; }

Time start_of_year(Time time) { return *from_civil({.year = to_civil(time).year}); }

}  // namespace

DatePart parse_date_part(std::string_view name) {
  std::vector<std::string> full_names;
  for (const PartInfo& part : parts) {
    const auto is_it = [&](std::string_view known) { return !known.empty() && same_name(known, name); };
    if (std::ranges::any_of(part.names, is_it)) return static_cast<DatePart>(full_names.size());
    full_names.emplace_back(part.names.front());
  }
  throw Error::authoring(fmt::format("'{}' is not a part of a date", name), {}, suggest(name, full_names));
}

int64_t date_part(DatePart part, Time time) {
  switch (part) {
    case DatePart::year: return to_civil(time).year;
    case DatePart::quarter: return (to_civil(time).month + 2) / 3;
    case DatePart::month: return to_civil(time).month;
    case DatePart::day: return to_civil(time).day;
    case DatePart::day_of_year:
    case DatePart::week: return 1 + boundaries_crossed(part, start_of_year(time), time);
    case DatePart::weekday: return 1 + (time / one_day + 1) % 7;  // Time begins on a Monday.
    case DatePart::hour: return time % one_day / one_hour;
    case DatePart::minute: return time % one_hour / one_minute;
    case DatePart::second: return time % one_minute / one_second;
    case DatePart::millisecond:
    case DatePart::microsecond: break;
  }
  return time % one_second / info_of(part).ticks;
}

Value add_to_time(DatePart part, int64_t count, Time time) {
  const PartInfo& unit = info_of(part);
  const auto within = [&](int64_t bound) { return std::clamp(count, -bound, bound); };  // Still far out of range.
  if (unit.months == 0) return checked_time(time + within(last_valid_time / unit.ticks + 1) * unit.ticks);
  CivilTime civil = to_civil(time);
  const int64_t months = months_since_year_zero(civil) + within(120'000) * unit.months;
  civil.year = static_cast<int>(std::clamp<int64_t>(months / 12, 0, 10'000));
  civil.month = static_cast<int>(months - floor_div(months, 12) * 12) + 1;
  civil.day = std::min(civil.day, days_in_month(civil.year, civil.month));
  return checked_time(from_civil(civil).value_or(-1));
}

int64_t boundaries_crossed(DatePart part, Time from, Time to) {
  const PartInfo& unit = info_of(part);
  const auto number = [&](Time time) {
    if (unit.months > 0) return months_since_year_zero(to_civil(time)) / unit.months;
    return (time + (part == DatePart::week ? one_day : 0)) / unit.ticks;
  };
  return number(to) - number(from);
}

}  // namespace penstock
