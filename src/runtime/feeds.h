#pragma once

#include <memory>

#include "runtime/worker.h"

// What a segment can start from. Each thread has its own feed; what they are given, they share.
namespace penstock {

std::unique_ptr<Feed> make_scan_feed(Execution& execution, NodeId scan);

// The rows that an exchange ends with, a batch a task.
std::unique_ptr<Feed> make_result_feed(Execution& execution, NodeId exchange, SortedCursor& rows);

// Runs an exchange's operator, a key group a task, and gathers what it emits.
std::unique_ptr<Feed> make_operator_feed(Execution& execution, NodeId exchange, unsigned& next_group);

// Gives a reference join the rows that were gathered for its table.
void load_table(Execution& execution, NodeId join);

}  // namespace penstock
