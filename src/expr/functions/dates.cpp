#include "base/error.h"
#include "expr/calendar.h"
#include "expr/define.h"
#include "expr/functions/families.h"

namespace penstock {
namespace {

// The first argument of the functions that derive from this. They are handed it again with each row.
struct WithPart {
  explicit WithPart(const CallSite& site) {
    const std::optional<Value>& name = site.constants.front();
    if (!name || !name->is_textual()) {
      throw Error::authoring("The first argument must be a part of a date", {}, "Write a word such as day or second.");
    }
    part = parse_date_part(name->bytes());
  }

  DatePart part;
};

struct DateAdd : WithPart {
  using WithPart::WithPart;
  Value operator()(Value /*part*/, Number count, Instant start) const {
    const Value whole = count.type() == Type::integer ? count : to_integer(count);
    return whole.is_error() ? whole : add_to_time(part, whole.as_integer(), start.time);
  }
};

struct DateDiff : WithPart {
  using WithPart::WithPart;
  Value operator()(Value /*part*/, Instant from, Instant to) const {
    return Value::integer(boundaries_crossed(part, from.time, to.time));
  }
};

struct PartNumber : WithPart {
  using WithPart::WithPart;
  Value operator()(Value /*part*/, Instant when) const { return Value::integer(date_part(part, when.time)); }
};

struct PartName : WithPart {
  using WithPart::WithPart;
  Value operator()(Value /*part*/, Instant when, Arena& arena) const {
    const int64_t number = date_part(part, when.time);
    if (part == DatePart::month) return Value::text(arena.copy(month_names[static_cast<size_t>(number - 1)]));
    if (part == DatePart::weekday) return Value::text(arena.copy(weekday_names[static_cast<size_t>(number - 1)]));
    return to_text(Value::integer(number), arena);
  }
};

Function one_part(FunctionInfo info, DatePart part) {
  return define(std::move(info), [part](Instant when) { return Value::integer(date_part(part, when.time)); });
}

constexpr auto from_parts = [](int64_t year, int64_t month, int64_t day, int64_t hour, int64_t minute, int64_t second,
                               int64_t millisecond) {
  const auto narrow = [](int64_t part) { return static_cast<int>(std::clamp<int64_t>(part, -1, 10'000)); };
  const std::optional<Time> time =
      from_civil({narrow(year), narrow(month), narrow(day), narrow(hour), narrow(minute), narrow(second)});
  if (!time || millisecond < 0 || millisecond > 999) return Value::error("there is no such date and time");
  return Value::time(*time + millisecond * one_millisecond);
};

}  // namespace

void add_dates(FunctionRegistry& functions) {
  functions.start_family("Dates and times");
  functions.add(define<DateAdd>({"DATEADD(part, count, time)",
                                 "Adds a whole number of parts. Adding months stops at the end of a shorter one.",
                                 "DATEADD(month, 1, '2024-01-31')", R"("2024-02-29T00:00:00.0000000Z")", true}));
  functions.add(define<DateDiff>({"DATEDIFF(part, from, to)", "How many boundaries of the part lie between two times.",
                                  "DATEDIFF(year, '2023-12-31', '2024-01-01')", "1", true}));
  functions.add(define<PartNumber>(
      {"DATEPART(part, time)",
       "One part of a time, in UTC: `year` (`yy`, `yyyy`), `quarter` (`qq`, `q`), `month` (`mm`, `m`), `dayofyear` "
       "(`dy`, `y`), `day` (`dd`, `d`), `week` (`wk`, `ww`), `weekday` (`dw`, `w`), `hour` (`hh`), `minute` (`mi`, "
       "`n`), `second` (`ss`, `s`), `millisecond` (`ms`) or `microsecond` (`mcs`). Sunday is weekday 1 and begins a "
       "week; week 1 holds 1 January.",
       "DATEPART(weekday, '2024-03-05')", "3", true}));
  functions.add(define<PartName>({"DATENAME(part, time)", "A part as text. Months and weekdays have English names.",
                                  "DATENAME(month, '2024-03-05')", R"("March")", true}));
  functions.add(one_part({"YEAR(time)", "The year.", "YEAR('2024-03-05')", "2024"}, DatePart::year));
  functions.add(one_part({"MONTH(time)", "The month, from 1.", "MONTH('2024-03-05')", "3"}, DatePart::month));
  functions.add(one_part({"DAY(time)", "The day of the month.", "DAY('2024-03-05')", "5"}, DatePart::day));
  functions.add(define({"DATETIMEFROMPARTS(year, month, day, hour, minute, second, millisecond)", "A time in UTC.",
                        "DATETIMEFROMPARTS(2024, 2, 29, 1, 2, 3, 45)", R"("2024-02-29T01:02:03.0450000Z")"},
                       from_parts));
}

}  // namespace penstock
