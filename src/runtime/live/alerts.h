#pragma once

#include "runtime/execution.h"

namespace penstock {

class Checkpointer;

// Tells of what goes wrong in a live job, which has no end at which to report it. Each thing is told once.
class Alerts {
 public:
  explicit Alerts(Execution& execution) : execution_(execution) {}

  // Of rejected rows, and of output that a mask holds back.
  void watch_rows();
  // Warns as the budget is neared. Past it, takes a checkpoint and throws.
  void watch_memory(Checkpointer& checkpointer);

 private:
  Execution& execution_;
  size_t reasons_told_ = 0;
  bool has_told_of_rejects_ = false;
  bool has_told_of_mask_ = false;
  bool has_told_of_memory_ = false;
  Duration next_memory_check_ = 0;
};

}  // namespace penstock
