#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/time.h"
#include "data/value.h"
#include "expr/patterns/time_zone.h"

namespace penstock {

// An output path that may depend on the row: `{datetime:yyyy-MM-dd}`, `{date}` and `{time}` stand for its time,
// `{name}` for a field, and `{{` and `}}` for braces.
class PathPattern {
 public:
  PathPattern() = default;
  // Times are in `zone`, an IANA name, or in UTC if it is empty. Throws an authoring Error.
  explicit PathPattern(std::string text, std::string_view zone = {});
  // The pattern that stands for exactly this path.
  static std::string escape(std::string_view path);

  const std::string& text() const { return text_; }
  const std::vector<std::string>& fields() const { return fields_; }
  // Times within one stretch of this length give one path. 0 if time does not matter.
  Duration time_step() const { return time_step_; }
  bool is_fixed() const { return fields_.empty() && time_step_ == 0; }
  // The folder that all its paths start with.
  std::string root() const;

  // A value's separators and leading dot are percent-encoded, so that it stays one name in its folder. Empty if a
  // value is too long for a name.
  std::optional<std::string> expand(Time time, std::span<const Value> field_values, Arena& arena) const;

 private:
  struct Part {
    enum class Kind : uint8_t { literal, field, time };
    Kind kind;
    std::string text;  // For a time, a run of one pattern letter.
  };

  void add_token(std::string_view token);
  void add_time_pattern(std::string_view pattern);

  std::string text_;
  std::optional<TimeZone> zone_;
  std::vector<Part> parts_;
  std::vector<std::string> fields_;
  Duration time_step_ = 0;
};

}  // namespace penstock
