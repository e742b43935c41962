#pragma once

#include <vector>

#include "runtime/segment.h"

namespace penstock {

class Checkpointer;

// Runs the segments that no live input feeds, one after another, each on all threads and to its end.
class BoundedRun {
 public:
  // With a checkpointer it pauses for that and for `on_pause`, and leaves out what an earlier run has done.
  BoundedRun(Execution& execution, Checkpointer* checkpointer, std::function<void()> on_pause = {})
      : execution_(execution), plan_(execution.plan), checkpointer_(checkpointer), on_pause_(std::move(on_pause)) {}

  void run();
  // Reads the table of a reference join.
  void fill_table(NodeId join);

 private:
  void run_segment(NodeId start);
  void run_exchange(NodeId node);
  void gather(NodeId node);
  void finish_sorting(NodeId node, Sorter& sorter);
  bool has_rows_behind(NodeId node) const;
  std::vector<Gathering*> sole_ends(NodeId start) const;
  void run_tasks(NodeId start, Segment::MakeFeed make_feed, bool may_pause, std::vector<Gathering*> ends = {});
  void show_progress() const;

  Execution& execution_;
  const Plan& plan_;
  Checkpointer* checkpointer_;
  std::function<void()> on_pause_;
};

// For a job that checkpoints: reads all its reference tables afresh, as they are no part of its state. If that fails,
// those that it had stay.
void reload_tables(Execution& execution);

}  // namespace penstock
