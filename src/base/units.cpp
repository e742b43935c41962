#include "base/units.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace penstock {
namespace {

struct Unit {
  std::string_view name;
  int64_t scale;
};

constexpr Unit size_units[] = {{"GiB", 1 << 30},
                               {"MiB", 1 << 20},
                               {"KiB", 1 << 10},
                               {"B", 1},
                               {"", 1},
                               {"G", 1 << 30},
                               {"M", 1 << 20},
                               {"K", 1 << 10},
                               {"kB", 1000},
                               {"MB", 1'000'000},
                               {"GB", 1'000'000'000},
                               {"TB", 1'000'000'000'000},
                               {"TiB", int64_t{1} << 40}};
constexpr Unit duration_units[] = {{"d", one_day},     {"h", one_hour},         {"m", one_minute},
                                   {"s", one_second},  {"ms", one_millisecond}, {"us", one_microsecond},
                                   {"min", one_minute}};

std::optional<int64_t> parse_quantity(std::string_view text, std::span<const Unit> units) {
  text = trim(text);
  double amount = 0;
  const char* end = text.data() + text.size();
  const auto [rest, problem] = std::from_chars(text.data(), end, amount, std::chars_format::fixed);
  if (problem != std::errc() || amount < 0) return std::nullopt;
  for (const Unit& unit : units) {
    const double scaled = amount * static_cast<double>(unit.scale);
    if (same_name(trim({rest, end}), unit.name) && scaled < 1e18) return std::llround(scaled);
  }
  return std::nullopt;
}

}  // namespace

uint64_t parse_count(std::string_view text) {
  uint64_t count = 0;
  const auto [rest, problem] = std::from_chars(text.data(), text.data() + text.size(), count);
  if (problem != std::errc() || rest != text.data() + text.size()) {
    throw Error::authoring("Expected a whole number", {}, "Write digits alone, such as 5000.");
  }
  return count;
}

uint64_t parse_size(std::string_view text) {
  if (const auto size = parse_quantity(text, size_units)) return static_cast<uint64_t>(*size);
  throw Error::authoring("Expected a size", {}, "Write a number and a unit, such as 256MB or 2GiB.");
}

Duration parse_duration(std::string_view text) {
  if (const auto duration = parse_quantity(text, duration_units)) return *duration;
  throw Error::authoring("Expected a duration", {}, "Write a number and a unit, such as 500ms, 5s, 2m, 1h or 7d.");
}

std::string format_count(uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string format_count(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_size(uint64_t bytes) {
  for (const Unit& unit : std::span(size_units).first(3)) {
    const double amount = static_cast<double>(bytes) / static_cast<double>(unit.scale);
    if (amount >= 1) return fmt::format("{:.4g} {}", std::round(amount * 10) / 10, unit.name);
  }
  return fmt::format("{} B", bytes);
}

std::string format_duration(Duration duration) {
  if (duration == 0) return "0s";
  for (const Unit& unit : duration_units) {
    if (duration % unit.scale == 0) return fmt::format("{}{}", duration / unit.scale, unit.name);
  }
  return fmt::format("{}us", static_cast<double>(duration) / one_microsecond);
}

}  // namespace penstock
