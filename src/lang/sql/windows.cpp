#include "lang/sql/windows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "data/convert.h"
#include "lang/sql/calls.h"

namespace penstock::sql {
namespace {

constexpr size_t max_windows = 100;

// Held within a span that no sum of a few can overflow.
Duration signed_duration(const Expression& unit, const Expression& count, const ExpressionBinder& rows) {
  const Duration length = unit_length(unit);
  const Value number = rows.constant_number(count);
  if (number.is_null() || as_double(number) != std::trunc(as_double(number))) {
    refuse(count.where, "A length of time must be a fixed whole number", "For a fraction, use a smaller unit.");
  }
  const int64_t most = last_valid_time / 4 / length;
  return static_cast<int64_t>(std::clamp<double>(as_double(number), -most, most)) * length;
}

// Reads a window's arguments: a unit and counts in order, or a call such as Hop(unit, count) for each.
class WindowReader {
 public:
  WindowReader(const Expression& call, const ExpressionBinder& rows) : call_(call), rows_(rows) {
    for (const ExpressionPtr& operand : call.operands) rest_.push_back(operand.get());
    if (!rest_.empty() && rest_.front()->kind != Expression::Kind::call) unit_ = take(rest_.begin());
  }

  Window read() {
    Window window{.kind = *window_kind(call_)};
    if (window.kind == Window::Kind::session) {
      read_session(window);
    } else if (window.kind == Window::Kind::sliding) {
      usage_ = "SlidingWindow(unit, size)";
      window.size = required("Duration", "size");
    } else {
      read_hopping(window);
    }
    if (!rest_.empty())
      refuse(rest_.front()->where, fmt::format("{} has no use for this argument", call_.name()), how_to_write());
    if (call_.over &&
        (window.kind != Window::Kind::session || call_.over->limit || call_.over->when || !call_.over->order.empty())) {
      refuse(call_.over->where, "This OVER does not fit a window",
             "Only SessionWindow takes one: OVER (PARTITION BY keys).");
    }
    return window;
  }

 private:
  struct Amount {
    Duration length = 0;
    Location where;
  };

  std::string how_to_write() const { return fmt::format("Write {}.", usage_); }

  void read_session(Window& window) {
    usage_ = "SessionWindow(unit, timeout, maximum)";
    window.timeout = required("Timeout", "timeout");
    window.size = required("MaxDuration", "maximum duration");
    std::vector<Formula> keys = call_.over ? rows_.formulas(call_.over->partition) : std::vector<Formula>();
    window.session_keys = within_partitions(rows_.context(), rows_.scope(), std::move(keys));
  }

  void read_hopping(Window& window) {
    const bool tumbles = fold_name(call_.name()).starts_with("tumbling");
    usage_ = tumbles ? "TumblingWindow(unit, size)" : "HoppingWindow(unit, size, hop)";
    const Expression* zone = take_call("TimeZone");
    window.size = required("Duration", "size");
    window.hop = tumbles ? window.size : required("Hop", "hop");
    window.offset = amount("Offset", "offset").value_or(Amount()).length;
    located(call_.where, [&] { require_sound_hop(window); });
    if (zone != nullptr) read_zone(*zone, window);
  }

  void read_zone(const Expression& zone, Window& window) const {
    expect_arguments(zone, 1, 1, "TimeZone('Europe/Berlin')");
    const Expression& name = *zone.operands[0];
    located(name.where, [&] { set_window_zone(window, rows_.text(name, "A time zone")); });
  }

  const Expression* take(std::vector<const Expression*>::iterator argument) {
    const Expression* taken = *argument;
    rest_.erase(argument);
    return taken;
  }

  const Expression* take_call(std::string_view name) {
    const auto found =
        std::ranges::find_if(rest_, [&](const Expression* argument) { return argument->is_call_of(name); });
    return found == rest_.end() ? nullptr : take(found);
  }

  std::optional<Amount> amount(std::string_view name, std::string_view what) {
    Amount found;
    if (const Expression* named = take_call(name)) {
      expect_arguments(*named, 2, 2, fmt::format("{}(unit, count)", name));
      found = {signed_duration(*named->operands[0], *named->operands[1], rows_), named->where};
    } else if (unit_ != nullptr && !rest_.empty()) {
      const Expression* count = take(rest_.begin());
      found = {signed_duration(*unit_, *count, rows_), count->where};
    } else {
      return std::nullopt;
    }
    if (std::abs(found.length) > max_span) {
      refuse(found.where, fmt::format("A window's {} can be at most 7 days", what),
             "On files, group by a part of the date instead, such as MONTH(time).");
    }
    return found;
  }

  Duration required(std::string_view name, std::string_view what) {
    const std::optional<Amount> found = amount(name, what);
    if (!found) refuse(call_.where, fmt::format("The window's {} is missing", what), how_to_write());
    if (found->length <= 0)
      refuse(found->where, fmt::format("A window's {} must be more than 0", what), how_to_write());
    return found->length;
  }

  const Expression& call_;
  const ExpressionBinder& rows_;
  std::vector<const Expression*> rest_;
  const Expression* unit_ = nullptr;
  std::string_view usage_;
};

NamedWindow bind_member(const Expression& member, const ExpressionBinder& rows) {
  NamedWindow named;
  const Expression* window = &member;
  if (member.is_call_of("Window")) {
    expect_arguments(member, 2, 2, "Window('id', window)");
    named.id = rows.text(*member.operands[0], "A window's id");
    window = member.operands[1].get();
  }
  if (window->kind == Expression::Kind::timestamp) {
    named.window.kind = Window::Kind::snapshot;
  } else if (window_kind(*window)) {
    named.window = WindowReader(*window, rows).read();
  } else {
    refuse(window->where, "This is not a window",
           "Write TumblingWindow, HoppingWindow, SlidingWindow, SessionWindow or System.Timestamp().");
  }
  return named;
}

}  // namespace

std::vector<NamedWindow> bind_windows(const Expression& key, const ExpressionBinder& rows) {
  if (window_kind(key) || key.is_call_of("Window")) return {bind_member(key, rows)};
  if (!key.is_call_of("Windows")) return {};
  expect_arguments(key, 1, max_windows, fmt::format("Windows(window, ...), with at most {} of them", max_windows));
  std::vector<NamedWindow> windows;
  std::set<std::string> ids;
  for (const ExpressionPtr& member : key.operands) {
    const std::optional<std::string> id = windows.emplace_back(bind_member(*member, rows)).id;
    if (id.has_value() != windows.front().id.has_value()) {
      refuse(member->where, "Either every window has an id or none has", "Write each as Window('id', window).");
    }
    if (id && !ids.insert(fold_name(*id)).second) {
      refuse(member->operands[0]->where, fmt::format("Two windows have the id '{}'", *id), "Rename one.");
    }
  }
  return windows;
}

Duration bind_duration(const Expression& unit, const Expression& count, const ExpressionBinder& rows) {
  const Duration duration = signed_duration(unit, count, rows);
  if (duration <= 0) refuse(count.where, "A duration must be more than 0");
  return duration;
}

Duration bind_duration(const Expression& call, const ExpressionBinder& rows) {
  if (!call.is_call_of("DURATION")) refuse(call.where, "Expected a duration", "Write LIMIT DURATION(unit, count).");
  expect_arguments(call, 2, 2, "DURATION(unit, count)");
  return bind_duration(*call.operands[0], *call.operands[1], rows);
}

}  // namespace penstock::sql
