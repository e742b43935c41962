#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "runtime/worker.h"

// What a segment can start from. Each thread has its own feed; what they are given, they share.
namespace penstock {

std::unique_ptr<Feed> make_scan_feed(Execution& execution, NodeId scan);

// The rows that an exchange ends with, a batch a task.
std::unique_ptr<Feed> make_result_feed(Execution& execution, NodeId exchange, SortedCursor& rows);

// The operators of an exchange, and one pass over them.
struct KeyGroups {
  Time watermark = end_of_time;  // To advance them to. At the end of time each is destroyed.
  bool drops_results = false;
  unsigned next = 0;
  std::atomic<uint64_t> result_bytes = 0;
  std::array<std::unique_ptr<Operator>, key_groups> operators;  // Each is made for its first row.
};

// Runs an exchange's operator, a key group a task, and gathers what it emits.
std::unique_ptr<Feed> make_operator_feed(Execution& execution, NodeId exchange, KeyGroups& groups);

// Gives a reference join the rows that were gathered for its table.
void load_table(Execution& execution, NodeId join);

}  // namespace penstock
