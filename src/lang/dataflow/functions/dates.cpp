#include <cmath>

#include "expr/arithmetic.h"
#include "expr/calendar.h"
#include "expr/patterns/time_zone.h"
#include "lang/dataflow/binder.h"
#include "lang/dataflow/settings.h"
#include "lang/dataflow/values.h"

namespace penstock::dataflow {
namespace {

using ZoneName = std::optional<std::string_view>;

// For the functions whose argument at `Index` may name a time zone.
template <size_t Index>
class WithZone {
 public:
  explicit WithZone(const CallSite& site) : zones_(site, Index) {}

 protected:
  // What the zone's clocks show then, or an error.
  Value wall_clock(Time time, ZoneName name) {
    if (!name) return Value::time(time);
    const TimeZone* zone = zones_[*name];
    return zone == nullptr ? bad_setting() : checked_time(zone->to_wall_clock(time));
  }
  Value moment_at(Time reading, ZoneName name) {
    if (!name) return Value::time(reading);
    const TimeZone* zone = zones_[*name];
    return zone == nullptr ? bad_setting() : checked_time(zone->from_wall_clock(reading));
  }

 private:
  Setting<TimeZone> zones_;
};

template <DatePart Part>
struct PartOf : WithZone<1> {
  using WithZone::WithZone;
  Value operator()(Instant when, ZoneName zone) {
    const Value reading = wall_clock(when.time, zone);
    return reading.is_error() ? reading : Value::integer(date_part(Part, reading.as_time()));
  }
};

struct FromUtc : WithZone<1> {
  using WithZone::WithZone;
  Value operator()(Instant when, ZoneName zone) { return wall_clock(when.time, zone); }
};

struct ToUtc : WithZone<1> {
  using WithZone::WithZone;
  Value operator()(Instant when, ZoneName zone) { return moment_at(when.time, zone); }
};

struct CurrentUtc : WithZone<0> {
  using WithZone::WithZone;
  Value operator()(ZoneName zone) { return moment_at(system_clock().now() / one_millisecond * one_millisecond, zone); }
};

// A date stays a date.
template <DatePart Part, int Sign>
struct Shift : WithZone<2> {
  using WithZone::WithZone;
  Value operator()(Value start, int64_t count, ZoneName zone) {
    const bool is_date = moment(start).type() == Type::date;
    Value time = to_time(start);
    if (!time.is_error() && !is_date) time = wall_clock(time.as_time(), zone);
    if (!time.is_error()) time = add_to_time(Part, Sign * std::max(count, -INT64_MAX), time.as_time());
    if (time.is_error()) return time;
    return is_date ? Value::date(time.as_time()) : moment_at(time.as_time(), zone);
  }
};

struct MonthsBetween : WithZone<3> {
  using WithZone::WithZone;
  Value operator()(Instant end, Instant start, std::optional<bool> rounds, ZoneName zone) {
    const Value to = wall_clock(end.time, zone);
    const Value from = wall_clock(start.time, zone);
    if (to.is_error() || from.is_error()) return to.is_error() ? to : from;
    const CivilTime a = to_civil(to.as_time());
    const CivilTime b = to_civil(from.as_time());
    const auto months = static_cast<double>(boundaries_crossed(DatePart::month, from.as_time(), to.as_time()));
    const auto ends_month = [](const CivilTime& civil) { return civil.day == days_in_month(civil.year, civil.month); };
    if (a.day == b.day || (ends_month(a) && ends_month(b))) return Value::real(months);
    const Duration rest = (a.day - b.day) * one_day + to.as_time() % one_day - from.as_time() % one_day;
    const double exact = months + static_cast<double>(rest) / (31 * one_day);
    return Value::real(rounds.value_or(true) ? std::round(exact * 1e8) / 1e8 : exact);
  }
};

// An ISO week belongs to the year of its Thursday.
constexpr auto iso_week = [](Instant when) {
  const Time thursday = (when.time / one_day / 7 * 7 + 3) * one_day;
  return Value::integer((date_part(DatePart::day_of_year, thursday) + 6) / 7);
};

constexpr auto last_day_of_month = [](Instant when) {
  const CivilTime civil = to_civil(when.time);
  return Value::date(when.time + (days_in_month(civil.year, civil.month) - civil.day) * one_day);
};

Function duration(FunctionInfo info, Duration unit) {
  return define(std::move(info), [unit](Number count) {
    return to_integer(arithmetic::multiply(count, {Value::integer(unit / one_millisecond)}));
  });
}

ExprPtr start_of_run(Binder& binder) {
  return constant(Value::time(binder.options().now / one_millisecond * one_millisecond));
}

void add_clock(Library& library) {
  library.add_rewrite({"currentTimestamp()", "When the run began.", "year(currentTimestamp()) > 2000", "true"}, {0},
                      [](Binder& binder, const std::vector<ExprPtr>&) { return start_of_run(binder); });
  library.add_rewrite({"currentDate([zone])", "The date on which the run began.",
                       "currentDate() == toDate(currentTimestamp())", "true"},
                      {0, 1}, [](Binder& binder, std::vector<ExprPtr> arguments) {
                        arguments.insert(arguments.begin(), start_of_run(binder));
                        return binder.apply("toDate", {binder.apply("fromUTC", std::move(arguments))});
                      });
  library.add(define<CurrentUtc>({.signature = "currentUTC([zone])",
                                  .description = "The time at which the row is handled. With a zone, `toUTC` of that.",
                                  .example = "currentUTC() >= currentTimestamp()",
                                  .example_result = "true",
                                  .varies = true}));
  library.add(define<FromUtc>({"fromUTC(timestamp[, zone])", "What the zone's clocks show at that time.",
                               "toString(fromUTC(toTimestamp('2024-07-01 12:00:00'), 'Europe/Paris'))",
                               R"("2024-07-01 14:00:00")"}));
  library.add(
      define<ToUtc>({"toUTC(timestamp[, zone])", "The reverse.",
                     "toString(toUTC(toTimestamp('2024-01-01 12:00:00'), 'PST'))", R"("2024-01-01 20:00:00")"}));
}

void add_parts(Library& library) {
  library.add(define<PartOf<DatePart::year>>({"year(date)", "The year.", "year(toDate('2024-3-5'))", "2024"}));
  library.add(define<PartOf<DatePart::month>>({"month(date)", "The month, from 1.", "month(toDate('2024-3-5'))", "3"}));
  library.add(define<PartOf<DatePart::day>>(
      {"dayOfMonth(date)", "The day of the month.", "dayOfMonth(toDate('2024-3-5'))", "5"}));
  library.add(define<PartOf<DatePart::day_of_year>>(
      {"dayOfYear(date)", "The day of the year.", "dayOfYear(toDate('2024-3-5'))", "65"}));
  library.add(define<PartOf<DatePart::weekday>>(
      {"dayOfWeek(date)", "The day of the week. Sunday is 1.", "dayOfWeek(toDate('2024-3-5'))", "3"}));
  library.add(define({"weekOfYear(date)", "The ISO week.", "weekOfYear(toDate('2021-1-3'))", "53"}, iso_week));
  library.add(define<PartOf<DatePart::hour>>(
      {"hour(timestamp[, zone])", "The hour.", "hour(toTimestamp('2024-3-5 9:10:11'), 'GMT+2')", "11"}));
  library.add(define<PartOf<DatePart::minute>>(
      {"minute(timestamp[, zone])", "The minute.", "minute(toTimestamp('2024-3-5 9:10:11'))", "10"}));
  library.add(define<PartOf<DatePart::second>>(
      {"second(timestamp[, zone])", "The second.", "second(toTimestamp('2024-3-5 9:10:11'))", "11"}));
  library.add(define<PartOf<DatePart::millisecond>>(
      {"millisecond(timestamp[, zone])", "The millisecond.", "millisecond(toTimestamp(1500))", "500"}));
}

}  // namespace

void add_dates(Library& library) {
  library.start_family("Dates and times");
  add_clock(library);
  add_parts(library);
  library.add(define(
      {"lastDayOfMonth(date)", "The last date of its month.", "lastDayOfMonth(toDate('2024-2-5'))", R"("2024-02-29")"},
      last_day_of_month));
  library.add(define<Shift<DatePart::day, 1>>(
      {"addDays(date, count)", "So many days later.", "addDays(toDate('2024-2-28'), 2)", R"("2024-03-01")"}));
  library.add(define<Shift<DatePart::day, -1>>(
      {"subDays(date, count)", "So many days earlier.", "subDays(toDate('2024-3-1'), 1)", R"("2024-02-29")"}));
  library.add(define<Shift<DatePart::month, 1>>({"addMonths(date, count[, zone])",
                                                 "So many months later, stopping at the end of a shorter one.",
                                                 "addMonths(toDate('2024-1-31'), 1)", R"("2024-02-29")"}));
  library.add(define<Shift<DatePart::month, -1>>(
      {"subMonths(date, count)", "So many months earlier.", "subMonths(toDate('2024-9-30'), 1)", R"("2024-08-30")"}));
  library.add(
      define<MonthsBetween>({"monthsBetween(end, start[, round[, zone]])",
                             "Whole months, plus the days left over in 31sts, to 8 places unless `round` is false.",
                             "monthsBetween(toDate('2024-3-2'), toDate('2024-1-1'))", "2.03225806"}));
  library.add(duration(
      {"weeks(count)", "So many weeks in milliseconds, to add to a timestamp.", "weeks(1)", "604800000"}, 7 * one_day));
  library.add(duration({"days(count)", "The same for days.", "days(1)", "86400000"}, one_day));
  library.add(duration({"hours(count)", "The same for hours.", "hours(1)", "3600000"}, one_hour));
  library.add(duration({"minutes(count)", "The same for minutes.", "minutes(1)", "60000"}, one_minute));
  library.add(duration({"seconds(count)", "The same for seconds.", "seconds(1)", "1000"}, one_second));
  library.add(duration({"milliseconds(count)", "The same for milliseconds.", "milliseconds(1)", "1"}, one_millisecond));
}

}  // namespace penstock::dataflow
