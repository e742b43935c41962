#include "plan/branches.h"

#include <fmt/format.h>

#include <algorithm>

namespace penstock {
namespace {

bool keeps_records(const Node& node) {
  const auto is_one_of = [&]<class... Kinds> { return (std::holds_alternative<Kinds>(node.operation) || ...); };
  return is_one_of.operator()<Stamp, Filter, Project, Check, Unnest, ReferenceJoin, Watermark, Admit>();
}

// The stages of the outputs that a node's rows can reach, other than by being rejected.
std::vector<StageId> outputs_after(const Plan& plan, NodeId first) {
  std::vector<StageId> outputs;
  std::vector<bool> reached(plan.nodes.size());
  for (NodeId id = first; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    reached[id] = node.as<Rejects>() == nullptr &&
                  (id == first || std::ranges::any_of(node.inputs, [&](NodeId input) { return reached[input]; }));
    if (reached[id] && node.as<Write>() != nullptr) outputs.push_back(node.stage);
  }
  return outputs;
}

void add_names(Branches::Names& names, const Branches::Names& more) {
  names.append_range(more);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
}

}  // namespace

Branches::Branches(const Plan& plan, NodeId scan) {
  std::vector<bool> has_records(plan.nodes.size());
  has_records[scan] = true;
  std::vector<std::pair<Edge, std::vector<StageId>>> ends;
  std::vector<size_t> ways(plan.stages.size());
  for (NodeId id = scan + 1; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    has_records[id] = keeps_records(node) && has_records[node.inputs.front()];
    for (const NodeId input : node.inputs) {
      const bool is_known = !ends.empty() && ends.back().first == Edge{input, id};
      if (has_records[id] || !has_records[input] || is_known) continue;
      for (const StageId output : ends.emplace_back(Edge{input, id}, outputs_after(plan, id)).second) ++ways[output];
    }
  }

  std::vector<size_t> named(plan.stages.size());
  for (const auto& [end, outputs] : ends) {
    Names& names = by_end_.emplace_back();
    for (const StageId output : outputs) {
      const std::string& name = plan.stages[output].name;
      add_names(names, {ways[output] == 1 ? name : fmt::format("{} {}/{}", name, ++named[output], ways[output])});
    }
    add_names(all_, names);
    for (Edge edge = end;; edge = {plan.nodes[edge.from].inputs.front(), edge.from}) {
      add_names(by_edge_[edge], names);
      if (edge.from == scan) break;
    }
  }
}

}  // namespace penstock
