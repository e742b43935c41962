#include "plan/optimise.h"

#include <utility>

#include "plan/passes.h"

namespace penstock {
namespace {

void remove_dead_nodes(Plan& plan) {
  std::vector<bool> needed(plan.nodes.size());
  for (size_t id = plan.nodes.size(); id-- > 0;) {
    if (plan.nodes[id].as<Write>() != nullptr) needed[id] = true;
    if (!needed[id]) continue;
    for (const NodeId input : plan.nodes[id].inputs) needed[input] = true;
  }
  rebuild(plan, [&](NodeId id, Node node) {
    return needed[id] ? std::optional(append(plan, std::move(node))) : std::nullopt;
  });
}

}  // namespace

void rebuild(Plan& plan, const std::function<std::optional<NodeId>(NodeId, Node)>& place) {
  std::vector<Node> nodes = std::exchange(plan.nodes, {});
  std::vector<std::optional<NodeId>> new_ids(nodes.size());
  for (NodeId id = 0; id < nodes.size(); ++id) {
    for (NodeId& input : nodes[id].inputs) input = new_ids[input].value_or(0);
    new_ids[id] = place(id, std::move(nodes[id]));
  }
  for (Stage& stage : plan.stages) {
    std::erase_if(stage.results, [&](NodeId result) { return !new_ids[result]; });
    for (NodeId& result : stage.results) result = *new_ids[result];
  }
  for (auto& [result, rows] : std::exchange(plan.result_rows, {})) {
    if (new_ids[result]) plan.result_rows.emplace(*new_ids[result], std::move(rows));
  }
}

NodeId append(Plan& plan, Node node) {
  plan.nodes.push_back(std::move(node));
  return static_cast<NodeId>(plan.nodes.size() - 1);
}

std::vector<bool> stage_results(const Plan& plan) {
  std::vector<bool> is_result(plan.nodes.size());
  for (const Stage& stage : plan.stages) {
    for (const NodeId result : stage.results) is_result[result] = true;
  }
  return is_result;
}

void optimise(Plan& plan) {
  remove_dead_nodes(plan);
  prune_columns(plan);  // First too, so that no filter stops at a node which has nothing to do.
  push_filters_down(plan);
  find_join_keys(plan);
  guard_live_time(plan);
  prune_columns(plan);
}

}  // namespace penstock
