#include "rejects/gates.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "plan/ancestry.h"
#include "plan/passes.h"

namespace penstock::rejects {
namespace {

// The nodes behind the outputs that rows can reach. `taken` tells of each edge with records whether any goes along it.
std::vector<bool> needed_nodes(const Plan& plan, const std::map<Edge, bool>& taken) {
  std::vector<bool> reached(plan.nodes.size());
  std::vector<bool> needed(plan.nodes.size());
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    reached[id] = node.as<Rejects>() != nullptr || std::ranges::any_of(node.inputs, [&](NodeId input) {
                    const auto edge = taken.find({input, id});
                    return edge == taken.end() ? bool{reached[input]} : edge->second;
                  });
    if (!reached[id] || node.as<Write>() == nullptr) continue;
    for (const NodeId behind : nodes_behind(plan, id)) needed[behind] = true;
  }
  return needed;
}

// A new column has the highest id, so `live` stays in order.
void carry_to(Plan& plan, NodeId node, ColumnId column) {
  for (;; node = plan.nodes[node].inputs.front()) {
    plan.nodes[node].live.push_back(column);
    if (plan.nodes[node].inputs.empty()) return;
  }
}

}  // namespace

bool Gate::admits(const Branches::Names& route) const {
  // A branch that leads to no output ends at a step that watches for rejects.
  return branches.empty() || std::ranges::find_first_of(branches, route) != branches.end();
}

std::map<size_t, std::vector<Gate>> install_gates(Plan& plan, const Selection& selection) {
  std::map<size_t, std::vector<Gate>> gates;
  std::map<Edge, ColumnId> gated;
  std::map<Edge, bool> taken;
  for (const InputShare& input : std::views::values(selection.inputs)) {
    const auto& edges = input.branches.by_edge();
    for (const auto& [edge, names] : edges) {
      Gate gate{.branches = names};
      const auto admitted = [&](const Branches::Names& route) { return gate.admits(route); };
      taken[edge] = std::ranges::any_of(input.routes, admitted);
      const Node& from = plan.nodes[edge.from];
      const Branches::Names& before =
          from.inputs.empty() ? input.branches.all() : edges.at({from.inputs[0], edge.from});
      if (names == before || std::ranges::all_of(input.routes, admitted)) continue;
      gated[edge] = gate.column = plan.add_column("(missed)");
      carry_to(plan, edge.from, gate.column);
      gates[plan.nodes[input.scan].as<Scan>()->input].push_back(std::move(gate));
    }
  }

  const std::vector<bool> needed = needed_nodes(plan, taken);
  const std::vector<Node> before = plan.nodes;
  rebuild(plan, [&](NodeId id, Node node) -> std::optional<NodeId> {
    if (!needed[id]) return std::nullopt;
    for (auto&& [input, old_input] : std::views::zip(node.inputs, before[id].inputs)) {
      const auto gate = gated.find({old_input, id});
      if (gate == gated.end()) continue;
      input = append(plan, {Filter{{column(gate->second), "missed"}}, {input}, node.stage, before[old_input].live});
    }
    return append(plan, std::move(node));
  });
  return gates;
}

}  // namespace penstock::rejects
