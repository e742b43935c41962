#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string_view>

#include "base/time.h"

namespace penstock {

class TimeZone {
 public:
  TimeZone() = default;  // UTC.
  // `Europe/Paris`, `GMT+9`, `-03:30`, or one of Java's short names, such as `PST`. Throws an authoring Error.
  explicit TimeZone(std::string_view name);
  // The same, for a name of the IANA database alone.
  static TimeZone from_iana_name(std::string_view name);

  // What the zone's clocks show at a moment, and the reverse. A reading that comes twice is taken as the first, and one
  // that is skipped goes by the offset before.
  Time to_wall_clock(Time moment) const;
  Time from_wall_clock(Time reading) const;
  // When the zone's clocks first show a reading, or jump past it.
  Time first_reaches(Time reading) const;

 private:
  absl::TimeZone zone_;
};

// Removes `Z`, `UTC`, `PDT`, `+0100`, `GMT-3:30` or the like from the start of `text`, and gives its offset.
std::optional<Duration> take_zone_offset(std::string_view& text);

}  // namespace penstock
