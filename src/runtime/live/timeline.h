#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "plan/nodes.h"
#include "runtime/source.h"

namespace penstock {

// How far in time each partition has come, as one Watermark node sees it. Time 0 stands for none yet.
class Timeline final : public Connector {
 public:
  // What one look at the partitions shows.
  struct Survey {
    Time held_at = end_of_time;  // By the slowest partition that is not quiet.
    const Partition* holder = nullptr;
    Time furthest = 0;
    Duration last_active = 0;  // On the clock that `survey` is given.
  };

  explicit Timeline(const Watermark& node);

  // Any thread may call these two during a round. `newest` changes only between rounds.
  Time newest(PartitionId partition);
  void observe(PartitionId partition, Time time);

  // Between rounds: takes in what was observed, and adds its partitions to the survey.
  void survey(std::span<const Partition> partitions, Duration now, Survey& survey);
  // Those whose own watermark is past this time.
  std::vector<PartitionId> ahead_of(Time time) const;

  void restore(const ConnectorState& state) override;
  Settle save(Buffer& state) override;

  Time floor = 0;  // The watermark as the round began. No row may go on with an earlier time.

 private:
  struct Track {
    std::string name;
    Time newest = 0;
    Time observed = 0;  // In this round.
    Duration last_active = 0;
    uint64_t last_survey = 0;
  };

  Duration lag_;
  std::mutex mutex_;
  absl::flat_hash_map<PartitionId, Track> tracks_;
  std::map<std::string, Time> restored_;  // Of partitions not seen yet in this run.
  Time furthest_ = 0;
  Duration last_active_ = 0;
  uint64_t surveys_ = 0;
};

}  // namespace penstock
