#include "runtime/execution.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/machine.h"
#include "base/units.h"
#include "runtime/reject_stream.h"

namespace penstock {
namespace {

// The rest of the budget is for the program itself, threads' buffers and operators' state.
constexpr double sorting_share = 0.65;

Surroundings surroundings_for(const RunOptions& options) {
  const Time start = options.clock->now();
  const CivilTime at = to_civil(start);
  return {.files = *options.files,
          .clock = *options.clock,
          .start = start,
          .spill_folder = options.spill_folder.empty() ? temporary_folder() : options.spill_folder,
          .run_id = fmt::format("{:04}{:02}{:02}T{:02}{:02}{:02}-{}", at.year, at.month, at.day, at.hour, at.minute,
                                at.second, unique_suffix())};
}

size_t sorting_memory(const RunOptions& options) {
  const uint64_t budget = options.memory > 0 ? options.memory : available_memory() / 4;
  return static_cast<size_t>(static_cast<double>(budget) * sorting_share);
}

std::optional<Exchange> exchange_of(NodeRun& run, const OperatorContext& context) {
  if (const auto* join = context.node.as<ReferenceJoin>()) {
    run.table = make_reference_table(*join, context);
    return run.table->exchange();
  }
  const auto make = [&](const auto& operation) -> std::optional<Exchange> {
    if constexpr (requires { make_exchange(operation, context); }) return make_exchange(operation, context);
    return std::nullopt;
  };
  return std::visit(make, context.node.operation);
}

// The Write that gets the rows of `node` untouched, if nothing else gets them.
std::optional<NodeId> sole_write(const Execution& execution, NodeId node) {
  while (execution.nodes[node].consumers.size() == 1) {
    node = execution.nodes[node].consumers.front().node;
    if (execution.plan.nodes[node].as<Write>() != nullptr) return node;
    const auto* project = execution.plan.nodes[node].as<Project>();
    if (project == nullptr || !project->definitions.empty()) break;
  }
  return std::nullopt;
}

}  // namespace

Execution::Execution(Job& run, const RunOptions& chosen)
    : job(run),
      plan(run.plan),
      options(chosen),
      threads(chosen.threads > 0 ? chosen.threads : available_cores()),
      surroundings(surroundings_for(chosen)),
      sort_space{*chosen.files, surroundings.spill_folder, sorting_memory(chosen), threads},
      nodes(plan.nodes.size()),
      stage_times(plan.stages.size()) {
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    NodeRun& state = nodes[id];
    state.segment = id;
    state.past_mask = std::ranges::any_of(node.inputs, [&](NodeId input) { return nodes[input].past_mask; });
    if (const auto* seal = node.as<Seal>()) {
      state.past_mask = true;
      state.fields_seen.resize(seal->required.size());
      seals.push_back(id);
    }
    if (node.as<Rejects>() != nullptr) reject_streams.push_back(id);
    if (std::optional<Exchange> exchange = exchange_of(state, context(id))) {
      for (size_t i = 0; i < exchange->intakes.size(); ++i)
        nodes[exchange->intakes[i].from].consumers.push_back({id, i});
      state.gathering = std::make_unique<Gathering>(std::move(*exchange), sort_space);
    }
    if (!node.inputs.empty() && (!state.gathering || state.table)) {
      nodes[node.inputs.front()].consumers.push_back({id});
      state.segment = nodes[node.inputs.front()].segment;
    }
  }
  for (NodeId id = 0; id < nodes.size(); ++id) {
    if (plan.nodes[id].as<Sort>() != nullptr) nodes[id].encodes_for = sole_write(*this, id);
  }
}

const Seal::Field* Execution::unseen_masked_field() const {
  for (const NodeId id : seals) {
    for (size_t i = 0; i < nodes[id].fields_seen.size(); ++i) {
      if (nodes[id].sealed_rows && !nodes[id].fields_seen[i]) return &plan.nodes[id].as<Seal>()->required[i];
    }
  }
  return nullptr;
}

bool Execution::too_many_rejects() const {
  const RejectLimit& limit = options.max_rejects;
  if (limit.count) return rejects->count() > *limit.count;
  return limit.share < 1 && static_cast<double>(rejects->count()) > limit.share * static_cast<double>(rows_read);
}

Error reject_limit_error(const Execution& execution) {
  const RejectLimit& limit = execution.options.max_rejects;
  return Error::failure(fmt::format("Rejected {} of {}, which is more than max_rejects ({})",
                                    format_count(execution.rejects->count()), format_count(execution.rows_read, "row"),
                                    limit.count ? format_count(*limit.count) : fmt::format("{:g}%", 100 * limit.share)),
                        "Mend the cause, or allow more with --set max_rejects=100%.");
}

}  // namespace penstock
