#pragma once

#include <string>

#include "plan/nodes.h"

// What makes a window valid, however it was written. These throw an authoring Error.
namespace penstock {

// The most that a window, or a join's time bound, may span.
inline constexpr Duration max_span = 7 * one_day;

void require_sound_hop(const Window& hopping);
void set_window_zone(Window& hopping, std::string zone);

}  // namespace penstock
