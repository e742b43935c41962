#include "runtime/live/timeline.h"

#include <algorithm>
#include <utility>

#include "data/packing.h"

namespace penstock {
namespace {

// A partition that is caught up stops holding the watermark after this long without a row.
constexpr Duration quiet_after = 5 * one_second;

}  // namespace

Timeline::Timeline(const Watermark& node)
    : lag_(node.follows_arrival ? *node.tolerances.late_arrival : node.tolerances.out_of_order) {}

Time Timeline::newest(PartitionId partition) {
  const std::scoped_lock lock(mutex_);
  return tracks_[partition].newest;
}

void Timeline::observe(PartitionId partition, Time time) {
  const std::scoped_lock lock(mutex_);
  Time& observed = tracks_[partition].observed;
  observed = std::max({observed, time, Time{1}});
}

void Timeline::survey(std::span<const Partition> partitions, Duration now, Survey& survey) {
  if (surveys_++ == 0) last_active_ = now;
  for (const Partition& partition : partitions) {
    Track& track = tracks_[partition.id];
    if (std::exchange(track.last_survey, surveys_) == 0) {
      track.name = partition.name;
      if (const auto saved = restored_.extract(partition.name)) track.newest = saved.mapped();
      track.last_active = now;
    }
    if (track.observed != 0 || !partition.caught_up) last_active_ = track.last_active = now;
    const Time mark = std::max(track.newest, track.observed) - lag_;
    if (now - track.last_active >= quiet_after || mark >= survey.held_at) continue;
    survey.held_at = mark;
    survey.holder = &partition;
  }
  absl::erase_if(tracks_, [&](auto& entry) {
    Track& track = entry.second;
    if (track.observed != 0) last_active_ = now;
    track.newest = std::max(track.newest, std::exchange(track.observed, 0));
    furthest_ = std::max(furthest_, track.newest);
    return track.last_survey != surveys_;
  });
  if (furthest_ > 1) survey.furthest = std::max(survey.furthest, furthest_ - lag_);
  survey.last_active = std::max(survey.last_active, last_active_);
}

std::vector<PartitionId> Timeline::ahead_of(Time time) const {
  std::vector<PartitionId> ahead;
  for (const auto& [id, track] : tracks_) {
    if (track.newest - lag_ > time) ahead.push_back(id);
  }
  return ahead;
}

void Timeline::restore(const ConnectorState& state) {
  if (!state.saved) return;
  Unpacker saved(*state.saved);
  furthest_ = saved.get<Time>();
  while (!saved.done()) {
    const std::string name(saved.bytes());
    restored_[name] = saved.get<Time>();
  }
}

Connector::Settle Timeline::save(Buffer& state) {
  const auto put = [&](const std::string& name, Time time) {
    pack_bytes(state, name);
    state.put(time);
  };
  state.put(furthest_);
  if (!tracks_.empty()) restored_.clear();
  for (const auto& [name, time] : restored_) put(name, time);
  for (const auto& [id, track] : tracks_) put(track.name, track.newest);
  return {};
}

}  // namespace penstock
