#include "plan/ancestry.h"

#include <algorithm>

namespace penstock {
namespace {

template <class... Kinds>
bool is_any(const Node& node) {
  return (std::holds_alternative<Kinds>(node.operation) || ...);
}

bool keeps_order(const Node& node) { return is_any<Filter, Project, Check, Seal, Unnest, ReferenceJoin, Limit>(node); }

// Sorts of their own, unless they have no keys.
bool reorders(const Node& node) {
  const auto* over = node.as<Over>();
  return is_any<Sort>(node) || (over != nullptr && (!over->partition.empty() || !over->order.empty()));
}

bool is_live_scan(const Node& node) { return is_any<Scan>(node) && node.as<Scan>()->liveness != Liveness::bounded; }

}  // namespace

bool is_untimed(const Plan& plan, NodeId node) {
  while (keeps_order(plan.nodes[node]) || is_any<Sort, Over, Analytic>(plan.nodes[node]))
    node = plan.nodes[node].inputs.front();
  return is_any<Scan>(plan.nodes[node]) && !is_live_scan(plan.nodes[node]);
}

bool follows_sort(const Plan& plan, NodeId node) {
  while (!reorders(plan.nodes[node])) {
    if (!keeps_order(plan.nodes[node]) && !is_any<Over, Stamp>(plan.nodes[node])) return false;
    node = plan.nodes[node].inputs.front();
  }
  return true;
}

bool has_columns_of(const Plan& plan, NodeId node, NodeId earlier) {
  while (node != earlier) {
    const Node& step = plan.nodes[node];
    if (!keeps_order(step) && !is_any<Stamp, Sort, Over, Analytic, TimePolicy>(step)) return false;
    node = step.inputs.front();
  }
  return true;
}

bool is_live(const Plan& plan, NodeId node) {
  return std::ranges::any_of(nodes_behind(plan, node), [&](NodeId id) { return is_live_scan(plan.nodes[id]); });
}

std::vector<bool> live_nodes(const Plan& plan) {
  std::vector<bool> live;
  live.reserve(plan.nodes.size());
  for (const Node& node : plan.nodes)
    live.push_back(is_live_scan(node) ||
                   std::ranges::any_of(node.inputs, [&](NodeId input) -> bool { return live[input]; }));
  return live;
}

bool uses_time(const Node& node) { return is_any<StreamJoin, Aggregate, Analytic, Match>(node); }

std::optional<NodeId> scan_before(const Plan& plan, NodeId node) {
  while (keeps_order(plan.nodes[node]) || is_any<Stamp, Watermark, Admit>(plan.nodes[node]))
    node = plan.nodes[node].inputs.front();
  return is_any<Scan>(plan.nodes[node]) ? std::optional(node) : std::nullopt;
}

std::vector<NodeId> nodes_behind(const Plan& plan, NodeId node) {
  std::vector<NodeId> found;
  std::vector<bool> reached(node + 1);
  reached[node] = true;
  for (NodeId id = node + 1; id-- > 0;) {
    if (!reached[id]) continue;
    for (const NodeId input : plan.nodes[id].inputs) reached[input] = true;
    found.push_back(id);
  }
  return found;
}

}  // namespace penstock
