#include "plan/windows.h"

#include <fmt/format.h>

#include <utility>

#include "base/units.h"
#include "expr/patterns/time_zone.h"

namespace penstock {
namespace {

// Each event of a hopping window can make this many rows.
constexpr int64_t max_hops = 1'000'000;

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
  TimeZone::from_iana_name(zone);
  if (hopping.size % one_day != 0 || hopping.hop % one_day != 0) {
    throw Error::authoring("Only windows of whole days follow a time zone", {},
                           "Shift a shorter window with an offset.");
  }
  hopping.zone = std::move(zone);
}

}  // namespace penstock
