#include "expr/patterns/date_pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "expr/calendar.h"
#include "expr/patterns/scan.h"

namespace penstock {
namespace {

constexpr std::string_view number_letters = "yYdDFuwWHkhKmsS";
constexpr std::string_view other_letters = "GMEazZX";

// Weeks begin on Sunday, and belong to the year in which they end.
Time end_of_week(Time time) {
  return std::min(time + (7 - date_part(DatePart::weekday, time)) * one_day, last_valid_time);
}

int64_t number_for(char letter, Time time, const CivilTime& civil) {
  const int64_t weekday = date_part(DatePart::weekday, time);
  switch (letter) {
    case 'y': return civil.year;
    case 'Y': return date_part(DatePart::year, end_of_week(time));
    case 'M': return civil.month;
    case 'd': return civil.day;
    case 'D': return date_part(DatePart::day_of_year, time);
    case 'F': return (civil.day + 6) / 7;
    case 'u': return weekday == 1 ? 7 : weekday - 1;
    case 'w': return date_part(DatePart::week, end_of_week(time));
    case 'W': return (civil.day - weekday + 13) / 7;
    case 'H': return civil.hour;
    case 'k': return (civil.hour + 23) % 24 + 1;
    case 'h': return (civil.hour + 11) % 12 + 1;
    case 'K': return civil.hour % 12;
    case 'm': return civil.minute;
    case 's': return civil.second;
    default: return civil.fraction / one_millisecond;
  }
}

// The index of the longest of the names that `text` starts with.
std::optional<int> take_name(std::string_view& text, std::span<const std::string> names,
                             std::span<const std::string> short_names = {}) {
  std::optional<int> found;
  std::string_view after = text;
  for (const auto list : {names, short_names}) {
    for (size_t i = 0; i < list.size(); ++i) {
      std::string_view rest = text;
      if (!take_word(rest, list[i]) || rest.size() >= after.size()) continue;
      found = static_cast<int>(i);
      after = rest;
    }
  }
  text = after;
  return found;
}

}  // namespace

// The parts of a time that have been read so far.
class DatePattern::Reading {
 public:
  // Numbers with nothing between them have the widths of their letters; the last may have any.
  bool take_number(const Item& item, bool has_fixed_width, std::string_view& text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    const size_t size_before = text.size();
    const std::optional<int> read = take_digits(text, has_fixed_width ? std::min<size_t>(item.count, 9) : 9);
    if (!read) return false;
    int number = *read;
    size_t width = size_before - text.size();
    switch (item.letter) {
      case 'y':
      case 'Y': civil_.year = item.count <= 2 && width == 2 ? 1950 + (number + 50) % 100 : number; return true;
      case 'M': civil_.month = number; return true;
      case 'd': civil_.day = number; return true;
      case 'D': day_of_year_ = number; return number >= 1 && number <= 366;
      case 'H': civil_.hour = number; return true;
      case 'k': civil_.hour = number % 24; return number >= 1 && number <= 24;
      case 'h': civil_.hour = number % 12; return number >= 1 && number <= 12;
      case 'K': civil_.hour = number; return number <= 11;
      case 'm': civil_.minute = number; return true;
      case 's': civil_.second = number; return true;
      case 'S':
        for (; width > 3; --width) number /= 10;  // So many digits can only be meant as a fraction.
        civil_.fraction = number * one_millisecond;
        return true;
      default: return item.letter == 'u';  // A date is not worked out from weeks.
    }
  }

  bool take_words(const Item& item, const Locale& locale, std::string_view& text) {
    switch (item.letter) {
      case 0: return take_text(text, item.text);
      case 'G': return take_word(text, "AD");
      case 'E': return take_name(text, locale.weekdays, locale.short_weekdays).has_value();
      case 'M': civil_.month = take_name(text, locale.months, locale.short_months).value_or(-1) + 1; return true;
      case 'a': return (day_half_ = take_name(text, locale.day_halves)).has_value();
      default: return (offset_ = take_zone_offset(text)).has_value();
    }
  }

  std::optional<Time> time(const TimeZone& zone) {
    if (day_half_ == 1 && civil_.hour < 12) civil_.hour += 12;
    if (day_of_year_) civil_.month = civil_.day = 1;
    const std::optional<Time> start = from_civil(civil_);
    if (!start) return std::nullopt;
    const Time reading = *start + (day_of_year_.value_or(1) - 1) * one_day;
    if (day_of_year_ && to_civil(reading).year != civil_.year) return std::nullopt;
    const Time moment = offset_ ? reading - *offset_ : zone.from_wall_clock(reading);
    return moment >= 0 && moment <= last_valid_time ? std::optional(moment) : std::nullopt;
  }

 private:
  CivilTime civil_{.year = 1970};
  std::optional<int> day_of_year_;
  std::optional<int> day_half_;
  std::optional<Duration> offset_;
};

bool DatePattern::Item::is_number() const { return letter == 'M' ? count <= 2 : number_letters.contains(letter); }

DatePattern::DatePattern(std::string_view pattern) {
  while (!pattern.empty()) {
    const char first = pattern.front();
    if (first == '\'') {
      items_.push_back({.text = take_quoted(pattern)});
      continue;
    }
    const std::string_view run = pattern.substr(0, pattern.find_first_not_of(first));
    pattern.remove_prefix(run.size());
    const char letter = first == 'L' ? 'M' : first;
    if (number_letters.contains(letter) || other_letters.contains(letter)) {
      items_.push_back({letter, run.size()});
    } else if ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') {
      throw Error::authoring(fmt::format("The letter {} means nothing in a date pattern", letter), {},
                             "Put plain text in quotes, as in yyyy-MM-dd'T'HH:mm:ss.");
    } else {
      items_.push_back({.text = std::string(run)});
    }
  }
}

void DatePattern::write(Time time, const Locale& locale, Workspace& out) const {
  const CivilTime civil = to_civil(time);
  for (const Item& item : items_) {
    if (item.is_number()) {
      const int64_t number = number_for(item.letter, time, civil);
      const fmt::format_int digits((item.letter | 0x20) == 'y' && item.count == 2 ? number % 100 : number);
      out.append_repeated("0", item.count - std::min(item.count, digits.size()));
      out.append({digits.data(), digits.size()});
      continue;
    }
    const auto month = static_cast<size_t>(civil.month - 1);
    const auto weekday = static_cast<size_t>(date_part(DatePart::weekday, time) - 1);
    switch (item.letter) {
      case 'G': out.append("AD"); break;
      case 'M': out.append((item.count > 3 ? locale.months : locale.short_months)[month]); break;
      case 'E': out.append((item.count > 3 ? locale.weekdays : locale.short_weekdays)[weekday]); break;
      case 'a': out.append(locale.day_halves[civil.hour < 12 ? 0 : 1]); break;
      case 'z': out.append(item.count > 3 ? "Coordinated Universal Time" : "UTC"); break;
      case 'Z': out.append("+0000"); break;
      case 'X': out.append("Z"); break;
      default: out.append(item.text);
    }
  }
}

std::optional<Time> DatePattern::parse(std::string_view text, const Locale& locale, const TimeZone& zone) const {
  const std::optional<Time> time = take(text, locale, zone);
  return text.empty() ? time : std::nullopt;
}

std::optional<Time> DatePattern::take(std::string_view& text, const Locale& locale, const TimeZone& zone) const {
  Reading reading;
  for (size_t i = 0; i < items_.size(); ++i) {
    const Item& item = items_[i];
    const bool number_follows = i + 1 < items_.size() && items_[i + 1].is_number();
    if (!(item.is_number() ? reading.take_number(item, number_follows, text)
                           : reading.take_words(item, locale, text))) {
      return std::nullopt;
    }
  }
  return reading.time(zone);
}

}  // namespace penstock
