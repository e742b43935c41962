#include "operators/aggregates/window_grid.h"

#include <algorithm>

namespace penstock {

WindowGrid::WindowGrid(const Window& window) : window_(window) {
  if (!window.zone.empty()) zone_ = TimeZone::from_iana_name(window.zone);
}

std::span<const Time> WindowGrid::slices(const Batch& batch) {
  if (slices_.size() < batch.rows.size()) slices_.resize(batch.rows.size());
  Time* out = slices_.data();
  const Time* times = batch.times;
  if (window_.kind == Window::Kind::whole_input) {
    std::fill_n(out, batch.rows.size(), end_of_time - 1);
  } else if (window_.kind != Window::Kind::hopping) {
    for (const Row row : batch.rows) *out++ = times[row];
  } else {
    auto [newer, older] = recent_;
    for (const Row row : batch.rows) {
      const Time time = times[row];
      if (int{newer.contains(time)} + int{older.contains(time)} == 0) [[unlikely]] {
        older = newer;
        newer = slice_at(time);
      }
      *out++ = newer.contains(time) ? newer.nominal_end : older.nominal_end;
    }
    recent_ = {newer, older};
  }
  return {slices_.data(), batch.rows.size()};
}

WindowGrid::Slice WindowGrid::slice_at(Time time) const {
  const Time window_end = next_edge(time, window_.offset);
  const Time window_start = window_.size == window_.hop ? window_end : next_edge(time, window_.offset - window_.size);
  const auto [end, other] = std::minmax(window_end, window_start);
  const Time last = instant(end);
  return {last, static_cast<uint64_t>(last - instant(other - window_.hop)), end};
}

Time WindowGrid::next_edge(Time time, Duration offset) const {
  Time edge = round_up(time, window_.hop, offset);
  if (!zone_) return edge;
  while (instant(edge - window_.hop) >= time) edge -= window_.hop;
  while (instant(edge) < time) edge += window_.hop;
  return edge;
}

}  // namespace penstock
