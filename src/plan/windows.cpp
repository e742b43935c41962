#include "plan/windows.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/units.h"

namespace penstock {
namespace {

// Each event of a hopping window can make this many rows.
constexpr int64_t max_hops = 1'000'000;

bool is_known_zone(const std::string& name) {
  // The library would also take a path, or the machine's own zone.
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/_+-").contains(static_cast<char>(c));
  };
  absl::TimeZone zone;
  return !name.empty() && !name.starts_with('/') && name != "localtime" && std::ranges::all_of(name, fits) &&
         absl::LoadTimeZone(name, &zone);
}

}  // namespace

void require_sound_hop(const Window& hopping) {
  if (hopping.hop > hopping.size) {
    throw Error::authoring("The hop is longer than the window, so some events would be in none", {},
                           "Give the size first, then a hop that is no longer.");
  }
  if (hopping.size / hopping.hop > max_hops) {
    throw Error::authoring(fmt::format("Each event would be in over {}", format_count(max_hops, "window")), {},
                           "Lengthen the hop, or use a sliding window.");
  }
}

void set_window_zone(Window& hopping, std::string zone) {
  if (!is_known_zone(zone)) {
    throw Error::authoring(fmt::format("There is no time zone '{}'", zone), {},
                           "Use an IANA name, such as 'Europe/Berlin'. Its case matters.");
  }
  if (hopping.size % one_day != 0 || hopping.hop % one_day != 0) {
    throw Error::authoring("Only windows of whole days follow a time zone", {},
                           "Shift a shorter window with an offset.");
  }
  hopping.zone = std::move(zone);
}

}  // namespace penstock
