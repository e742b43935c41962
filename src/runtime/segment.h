#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/worker.h"

namespace penstock {

// The nodes that one thread takes a batch through, with a worker for each thread. It can be run again and again, and
// between runs all that it has read has been delivered.
class Segment {
 public:
  using MakeFeed = std::function<std::unique_ptr<Feed>()>;
  // Asked before each task but the first, by one thread at a time.
  using Enough = std::function<bool()>;
  struct Outcome {
    uint64_t tasks = 0;
    bool ran_dry = false;
  };

  // `ends` are the gatherings that it feeds, if it feeds nothing else: it runs dry once they want no more.
  Segment(Execution& execution, NodeId start, MakeFeed make_feed, std::vector<Gathering*> ends = {});

  // On new threads, while this one calls `tick` some ten times a second.
  Outcome run(const Enough& enough, const std::function<void()>& tick);
  // On this thread, and on new ones only if the work goes on for long enough to pay for them.
  Outcome run_promptly(const Enough& enough = {});
  // Makes the workers build their steps anew, as they must when a table that they join to is replaced.
  void disconnect();

 private:
  struct Seat {
    std::unique_ptr<Feed> feed;
    std::unique_ptr<Worker> worker;
  };

  void work(Seat& seat, const Enough& enough, Outcome& outcome);

  Execution& execution_;
  NodeId start_;
  MakeFeed make_feed_;
  std::vector<Gathering*> ends_;
  Sequencer sequencer_;
  std::vector<Seat> seats_;
};

}  // namespace penstock
