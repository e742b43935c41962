#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/rejects.h"
#include "runtime/sink.h"
#include "runtime/sort/sort_block.h"

namespace penstock {

// All that one task hands on.
struct Delivery {
  struct Outgoing {
    std::unique_ptr<Parcel> parcel;
    uint64_t rows = 0;
  };

  uint64_t rows_read = 0;
  uint64_t empty_rows = 0;
  uint64_t rows_dropped = 0;
  std::vector<Reject> rejects;
  // By the node that they go to, made on first use and then reused.
  std::vector<std::pair<NodeId, Outgoing>> parcels;
  std::vector<std::pair<NodeId, SortBlock>> blocks;
};

// Lets threads work on tasks at once, yet delivers their results one at a time in the order that they were claimed.
// Only a few tasks may be ahead of the oldest undelivered one: that bounds memory, and slows reading to the pace of
// the slowest output.
class Sequencer {
 public:
  struct Task {
    uint64_t number = 0;
    std::unique_ptr<Delivery> delivery;
  };
  // Must leave the delivery empty.
  using Deliver = std::function<void(Delivery&)>;

  explicit Sequencer(unsigned threads) : finished_(size_t{4} * threads) {}

  // Calls `take_work` when no other thread is in it. None if that finds no work, or after `stop`.
  std::optional<Task> claim(const std::function<bool()>& take_work);
  // Delivers this and any later results that wait for it; or leaves it to the thread that is delivering.
  void finish(Task task, const Deliver& deliver);
  // Waits until the task is the oldest, and delivers what it has so far. False if the run was stopped instead.
  bool deliver_early(Task& task, const Deliver& deliver);
  // No more tasks start. Those under way may or may not be delivered.
  void stop();

 private:
  std::mutex claiming_;
  uint64_t claimed_ = 0;

  std::mutex mutex_;
  std::condition_variable moved_on_;
  uint64_t delivered_ = 0;
  bool delivering_ = false;
  bool stopped_ = false;
  std::vector<std::unique_ptr<Delivery>> finished_;  // A ring, by task number.
  std::vector<std::unique_ptr<Delivery>> spare_;
};

}  // namespace penstock
