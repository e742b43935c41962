#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "operators/operators.h"
#include "runtime/gathering.h"
#include "runtime/job.h"
#include "runtime/rejects.h"

namespace penstock {

// Where a node's rows go.
struct Consumer {
  NodeId node = 0;
  std::optional<size_t> intake;  // Of that node's exchange; none if it takes the rows as they come.
};

// What a node needs while its job runs.
struct NodeRun {
  std::vector<Consumer> consumers;
  // The scan or exchange that starts this node's segment: the nodes that one thread takes a batch through.
  NodeId segment = 0;
  bool past_mask = false;
  std::unique_ptr<Gathering> gathering;  // For a reference join, of its table.
  std::unique_ptr<ReferenceTable> table;
  // A sort whose rows go straight to this Write carries them already encoded.
  std::optional<NodeId> encodes_for;
  std::deque<std::atomic<bool>> fields_seen;  // For a seal.
  std::atomic<bool> sealed_rows = false;
  std::atomic<uint64_t> rows = 0;
};

// The state that all threads of a run share.
struct Execution {
  Execution(Job& run, const RunOptions& chosen);

  OperatorContext context(NodeId node) const {
    return {plan, plan.nodes[node], options.batch_size, surroundings.start};
  }
  Sink& sink(NodeId write) const { return *job.sinks[plan.nodes[write].as<Write>()->output]; }

  // The first field that must be masked but was in none of the rows so far.
  const Seal::Field* unseen_masked_field() const;
  // These two are for the thread that delivers.
  bool too_many_rejects() const;
  bool may_commit() const { return !too_many_rejects() && unseen_masked_field() == nullptr; }

  Job& job;
  const Plan& plan;
  const RunOptions& options;
  unsigned threads;
  Surroundings surroundings;
  SortSpace sort_space;
  std::deque<NodeRun> nodes;
  std::vector<NodeId> seals;
  std::vector<NodeId> reject_streams;
  std::optional<RejectStore> rejects;
  std::atomic<uint64_t> rows_read = 0;
  uint64_t empty_rows = 0;
  std::deque<std::atomic<Duration>> stage_times;
};

Error reject_limit_error(const Execution& execution);

}  // namespace penstock
