#include "expr/patterns/time_zone.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <utility>

#include "base/error.h"
#include "expr/patterns/scan.h"

namespace penstock {
namespace {

constexpr auto java_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"ACT", "Australia/Darwin"},
    {"AET", "Australia/Sydney"},
    {"AGT", "America/Argentina/Buenos_Aires"},
    {"ART", "Africa/Cairo"},
    {"AST", "America/Anchorage"},
    {"BET", "America/Sao_Paulo"},
    {"BST", "Asia/Dhaka"},
    {"CAT", "Africa/Harare"},
    {"CNT", "America/St_Johns"},
    {"CST", "America/Chicago"},
    {"CTT", "Asia/Shanghai"},
    {"EAT", "Africa/Addis_Ababa"},
    {"ECT", "Europe/Paris"},
    {"EST", "-05"},
    {"HST", "-10"},
    {"IET", "America/Indiana/Indianapolis"},
    {"IST", "Asia/Kolkata"},
    {"JST", "Asia/Tokyo"},
    {"MIT", "Pacific/Apia"},
    {"MST", "-07"},
    {"NET", "Asia/Yerevan"},
    {"NST", "Pacific/Auckland"},
    {"PLT", "Asia/Karachi"},
    {"PNT", "America/Phoenix"},
    {"PRT", "America/Puerto_Rico"},
    {"PST", "America/Los_Angeles"},
    {"SST", "Pacific/Guadalcanal"},
    {"VST", "Asia/Ho_Chi_Minh"},
});

// The abbreviations in data that have one usual meaning, and their hours from UTC.
constexpr auto abbreviations = std::to_array<std::pair<std::string_view, int>>({
    {"EST", -5},  {"EDT", -4}, {"CST", -6}, {"CDT", -5},  {"MST", -7},  {"MDT", -6},  {"PST", -8},  {"PDT", -7},
    {"HST", -10}, {"WET", 0},  {"WEST", 1}, {"BST", 1},   {"CET", 1},   {"CEST", 2},  {"EET", 2},   {"EEST", 3},
    {"MSK", 3},   {"JST", 9},  {"KST", 9},  {"AEST", 10}, {"AEDT", 11}, {"NZST", 12}, {"NZDT", 13}, {"Z", 0},
});

std::optional<Duration> take_signed_offset(std::string_view& text) {
  const bool behind = take_text(text, "-");
  if (!behind && !take_text(text, "+")) return std::nullopt;
  const std::optional<int> hours = take_digits(text, 2);
  take_text(text, ":");
  const int minutes = take_digits(text, 2).value_or(0);
  if (!hours || *hours > 23 || minutes > 59) return std::nullopt;
  return (behind ? -1 : 1) * (*hours * one_hour + minutes * one_minute);
}

std::optional<Duration> take_numeric_offset(std::string_view& text) {
  const bool named = take_word(text, "UTC") || take_word(text, "GMT");
  return named && !text.starts_with('+') && !text.starts_with('-') ? 0 : take_signed_offset(text);
}

// A row may bring the name, and the library would read any path as a file.
bool is_region_name(std::string_view name) {
  const auto allowed = [](unsigned char c) { return std::isalnum(c) != 0 || std::string_view("/_+-").contains(c); };
  return !name.empty() && name.size() < 64 && name.front() >= 'A' && name.front() <= 'Z' &&
         std::ranges::all_of(name, allowed);
}

absl::TimeZone load(std::string_view name, const char* hint) {
  absl::TimeZone zone;
  if (is_region_name(name) && absl::LoadTimeZone(std::string(name), &zone)) return zone;
  throw Error::authoring(fmt::format("There is no time zone '{}'", name), {}, hint);
}

int64_t unix_seconds(Time time) { return floor_div(time - unix_epoch, one_second); }

}  // namespace

TimeZone::TimeZone(std::string_view name) {
  for (const auto& [short_name, meaning] : java_names) {
    if (name == short_name) name = meaning;
  }
  std::string_view rest = name;
  if (const std::optional<Duration> offset = name == "Z" ? take_zone_offset(rest) : take_numeric_offset(rest);
      offset && rest.empty()) {
    zone_ = absl::FixedTimeZone(static_cast<int>(*offset / one_second));
  } else {
    zone_ = load(name, "Write one such as Europe/Paris, UTC or GMT+9.");
  }
}

TimeZone TimeZone::from_iana_name(std::string_view name) {
  TimeZone zone;
  zone.zone_ = load(name, "Use an IANA name, such as 'Europe/Berlin'. Its case matters.");
  return zone;
}

Time TimeZone::to_wall_clock(Time moment) const {
  return moment + zone_.At(absl::FromUnixSeconds(unix_seconds(moment))).offset * one_second;
}

Time TimeZone::from_wall_clock(Time reading) const {
  const int64_t seconds = unix_seconds(reading);
  return reading + (absl::ToUnixSeconds(zone_.At(absl::CivilSecond(1970) + seconds).pre) - seconds) * one_second;
}

Time TimeZone::first_reaches(Time reading) const {
  const int64_t seconds = unix_seconds(reading);
  const absl::TimeZone::TimeInfo found = zone_.At(absl::CivilSecond(1970) + seconds);
  if (found.kind == absl::TimeZone::TimeInfo::SKIPPED)
    return unix_epoch + absl::ToUnixSeconds(found.trans) * one_second;
  return reading + (absl::ToUnixSeconds(found.pre) - seconds) * one_second;
}

std::optional<Duration> take_zone_offset(std::string_view& text) {
  for (const auto& [name, hours] : abbreviations) {
    if (take_word(text, name)) return hours * one_hour;
  }
  return take_numeric_offset(text);
}

}  // namespace penstock
