#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/sessions/queue.h"
#include "server/sessions/session_plan.h"

namespace penstock::server {

// One run of one stage: a job of its own, whose sources and sinks are the queues around it.
struct StageRun {
  Board& board;
  const std::shared_ptr<const SessionPlan> plan;
  const SessionPlan::Stage& stage;
  const std::string name;  // Folded.
  const std::string folder;
  const std::vector<std::shared_ptr<Queue>> inlets;  // As the stage lists them.

  // The board's mutex guards these.
  bool is_paused = false;     // Only a bounded one is. A live one ends with a checkpoint, and the next resumes.
  bool is_cancelled = false;  // It takes no more rows, hands on those that it has, and ends.
  bool is_abandoned = false;  // Another has taken its place, so it hands on nothing.
  bool commits_when_cancelled = false;  // A bounded output then ends as if its input had.
  bool is_held_back = false;
  bool has_ended = false;  // A live one: it has met the end of a queue.
  uint64_t rows_in = 0;
  uint64_t rows_out = 0;
  RunReport figures;
  std::vector<Diagnostic> notices;
  std::vector<Queue*> unfinished;  // Bounded inlets whose end it has not met.
  bool is_over = false;
  bool has_finished = false;  // It has passed on all that its inputs will ever bring.

  // Only its job uses these.
  PartitionId partition = 0;        // Of the rows that are being read.
  Time watermark = 0;               // That of the stages before it, as far as it has acted on it.
  std::vector<std::string> header;  // Of its first output, if that had no rows.

  // Runs its job. Nothing that it leaves here shows a secret.
  void run();

  // These need the mutex.
  std::vector<Queue*> outlets(const std::string* port = nullptr) const;
  // While it is paused. Throws if it is cancelled.
  void wait_for_turn(std::unique_lock<std::mutex>& lock) const;
};

}  // namespace penstock::server
