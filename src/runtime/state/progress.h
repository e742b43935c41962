#pragma once

#include <map>
#include <string>

#include "runtime/execution.h"
#include "runtime/state/checkpoint_file.h"

namespace penstock {

// The part of a checkpoint that concerns the job as a whole: when it started, which masked fields it has seen, and how
// far its bounded segments have come.
class JobProgress final : public Connector {
 public:
  explicit JobProgress(Execution& execution) : execution_(execution) {}

  // Before `restore`, for each scan, exchange and output.
  void add(const PartKey& key, NodeId node);
  void restore(const ConnectorState& state) override;
  Settle save(Buffer& state) override;

  void note_finished() { is_finished_ = true; }

 private:
  // Whether the bounded segments have begun, but not all ended.
  bool is_midway() const;
  bool has_bounded_work_anew(const std::multimap<std::string, NodeId>& unmatched) const;
  void restore_start(Unpacker& saved, bool was_finished);
  void restore_segments(Unpacker& saved, bool was_finished);
  // Calls `visit` with a name for each masked field that must be seen, and whether it was.
  void for_each_masked(const std::function<void(const std::string&, std::atomic<bool>&)>& visit);

  Execution& execution_;
  std::multimap<std::string, NodeId> nodes_;
  std::string start_setting_;
  bool is_finished_ = false;
};

}  // namespace penstock
