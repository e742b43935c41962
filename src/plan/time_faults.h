#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "plan/nodes.h"

// What replays and live inputs agree on.
namespace penstock {

// How far an event's time may be ahead of its arrival.
inline constexpr Duration early_tolerance = 5 * one_minute;

// As a reason to reject a row.
constexpr std::string_view describe(Watermark::Fault fault) {
  constexpr std::array reasons = {"the event's time is over 5 minutes after its arrival",
                                  "the event arrived later than the setting late_arrival allows",
                                  "the event is further behind the newest than the setting out_of_order allows",
                                  "the event came after time had moved past it, while its partition was quiet"};
  return reasons[std::to_underlying(fault)];
}

}  // namespace penstock
