#include "server/preview/check.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "plan/ancestry.h"
#include "plan/explain.h"
#include "plan/shapes.h"

namespace penstock::server::preview {
namespace {

// In the order of Operation.
constexpr auto node_kinds = std::to_array<std::string_view>(
    {"Scan",   "Timestamp", "Filter",      "Compute",   "Check", "Seal",      "Expand",
     "Lookup", "Join",      "Union",       "Sort",      "Limit", "Aggregate", "Analytic",
     "Over",   "Match",     "Time policy", "Watermark", "Admit", "Rejects",   "Write"});
static_assert(node_kinds.size() == std::variant_size_v<Operation>);

KnownOutput describe_output(const flow::StageOutput& output, const Trial& trial) {
  const RowShape& shape = output.relation.shape;
  KnownOutput known{output.name, !output.needs_reader, {}, std::ranges::any_of(shape, &RowPart::is_star)};
  for (const RowPart& part : shape) {
    if (!part.name || find_named(shape, *part.name) != &part) continue;
    KnownField& field = known.fields.emplace_back(*part.name);
    if (const auto type = trial.assembly.types.find(part.column); type != trial.assembly.types.end())
      field.type = type->second;
  }
  return known;
}

std::vector<StageCheck> describe_stages(Trial& trial) {
  const std::vector<bool> live = live_nodes(trial.plan());
  std::vector<StageCheck> stages;
  for (const flow::StageSpec& spec : trial.flow.stages) {
    StageCheck& stage = stages.emplace_back(spec.name.value, spec.role, "blocked");
    const flow::LoweredStage* lowered = trial.find(spec.name.value);
    if (lowered == nullptr) continue;
    stage.status = "ok";
    for (const flow::StageOutput& output : lowered->outputs) {
      stage.is_live |= live[output.relation.node];
      if (spec.role != flow::Role::output) stage.outputs.push_back(describe_output(output, trial));
    }
  }
  return stages;
}

void warn_of_loose_ends(const OpenDraft& draft, Problems& problems) {
  const flow::Flow& flow = draft.flow;
  for (const flow::StageSpec& stage : flow.stages) {
    if (stage.role == flow::Role::output || draft.outline.stages()[draft.outline.index_of(stage.name.value)].is_read)
      continue;
    const Diagnostic warning{"Nothing reads this stage, so it does not run", stage.name.where,
                             "Connect it to a step or an output."};
    problems.add(Level::warning, flow.about(stage, warning), flow).needs_setup = true;
  }
  for (const flow::Parameter& parameter : flow.parameters) {
    if (parameter.value) continue;
    problems.add(Level::warning, flow::missing_parameter(parameter, parameter.name.where).diagnostic(), flow)
        .needs_setup = true;
  }
}

// Returns whether the trial has no errors.
bool note_problems(Trial& trial, Problems& problems) {
  try {
    trial.optimise_for_show();
  } catch (const Error& error) {
    trial.flow.errors.push_back(error.diagnostic());
  }
  problems.add_all(Level::error, trial.flow.errors, trial.flow);
  problems.add_all(Level::warning, trial.plan().warnings, trial.flow);
  return trial.flow.errors.empty();
}

}  // namespace

std::vector<StageCheck> check_stages(const OpenDraft& draft, Problems& problems) {
  Trial trial(draft.flow);
  std::vector<StageCheck> stages = describe_stages(trial);
  note_problems(trial, problems);
  warn_of_loose_ends(draft, problems);
  for (const Problem& problem : problems.sorted()) {
    const auto stage = std::ranges::find(stages, problem.stage, &StageCheck::name);
    if (problem.level != Level::error || stage == stages.end()) continue;
    stage->status = problem.needs_setup ? "setup" : "error";
    stage->outputs.clear();
  }
  return stages;
}

std::vector<PlanNode> plan_nodes(const OpenDraft& draft, const std::optional<std::string>& stage, Problems& problems) {
  Trial trial(stage ? draft.part(draft.outline.with_ancestors({draft.outline.index_of(*stage)})) : draft.flow);
  const flow::LoweredStage* last = stage ? trial.find(*stage) : nullptr;
  if (last != nullptr && last->spec->role != flow::Role::output) {
    for (const flow::StageOutput& output : last->outputs)
      trial.capture(output.relation.node, output.relation.shape, {}, 0);
  }
  if (!note_problems(trial, problems)) return {};

  const Plan& plan = trial.plan();
  const std::vector<std::string> details = describe_nodes(plan);
  std::vector<PlanNode> nodes;
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    const std::string& owner = node.stage < trial.stages.size() ? plan.stages[node.stage].name : stage.value_or("");
    nodes.push_back({node_kinds[node.operation.index()], owner, trial.flow.secrets.conceal(details[id]), node.inputs});
  }
  return nodes;
}

}  // namespace penstock::server::preview
