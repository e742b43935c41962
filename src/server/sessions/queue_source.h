#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "server/sessions/stage_run.h"

namespace penstock::server {

// What a stage makes of a queue's rows.
struct QueueUse {
  RowFormPtr form;
  bool is_live = false;
  bool is_table = false;
  bool brings_time = false;  // Their watermark bears on the stage's own.
  bool needs_order = false;  // And a row behind it is late.
};

std::unique_ptr<Source> make_queue_source(StageRun& run, Queue& queue, std::string from, QueueUse use);

// The watermark that these queues' inputs would have together in a job. Needs the board's mutex.
Time watermark_of(std::span<const Queue* const> queues);
// A live source that gives a row at that time whenever it has moved.
std::unique_ptr<Source> make_clock_source(StageRun& run, std::vector<const Queue*> queues);

}  // namespace penstock::server
