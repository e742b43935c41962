#pragma once

#include <memory>
#include <vector>

#include "runtime/state/checkpointer.h"
#include "runtime/state/progress.h"

namespace penstock {

class LiveRun;

// All the parts of a job that checkpoints, under the keys that they are saved by.
class JobState {
 public:
  // Takes the state folder. `live` is null for a bounded job.
  JobState(Execution& execution, LiveRun* live);

  Checkpointer& checkpointer() { return checkpointer_; }
  JobProgress& progress() { return progress_; }

 private:
  void add_node(NodeId id, LiveRun* live);

  Execution& execution_;
  JobProgress progress_;
  std::vector<std::unique_ptr<Connector>> owned_;
  Checkpointer checkpointer_;
};

}  // namespace penstock
