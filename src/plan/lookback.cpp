#include "plan/lookback.h"

#include <algorithm>
#include <cstdlib>

#include "plan/time_faults.h"

namespace penstock {
namespace {

// How much older than a result the rows behind it can be.
Duration reach(const Node& node) {
  if (node.as<Stamp>() != nullptr) return early_tolerance;
  if (const auto* match = node.as<Match>()) return match->duration;
  if (const auto* join = node.as<StreamJoin>(); join != nullptr && join->range)
    return std::max(std::abs(join->range->low), std::abs(join->range->high));
  if (const auto* analytic = node.as<Analytic>())
    return std::ranges::max(analytic->calls, {}, &Analytic::Call::duration).duration;
  const auto* aggregate = node.as<Aggregate>();
  if (aggregate == nullptr) return 0;
  const Window& window = aggregate->window;
  // A session is cut at a multiple of its size, and a day in a zone can be long.
  if (window.kind == Window::Kind::session) return 2 * window.size + window.timeout;
  return window.size + (window.zone.empty() ? 0 : one_day);
}

}  // namespace

Duration lookback(const Plan& plan, NodeId scan) {
  std::vector<Duration> needed(plan.nodes.size());
  for (NodeId id = plan.nodes.size(); id-- > scan;) {
    const Duration total = std::min(needed[id] + std::min(reach(plan.nodes[id]), last_valid_time), last_valid_time);
    for (const NodeId input : plan.nodes[id].inputs) needed[input] = std::max(needed[input], total);
  }
  return needed[scan];
}

}  // namespace penstock
