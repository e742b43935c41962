#pragma once

#include <compare>
#include <map>
#include <string>
#include <vector>

#include "plan/plan.h"

namespace penstock {

struct Edge {
  NodeId from = 0;
  NodeId to = 0;

  auto operator<=>(const Edge&) const = default;
};

// The ways by which the records of one scan reach outputs, under names that outlast most edits to the flow: that of the
// output, followed by ` 2/3` for the second of three ways to it. Records can be told apart along a way only up to its
// end: an output, or a node that merges, orders or masks them.
class Branches {
 public:
  using Names = std::vector<std::string>;  // Sorted.

  Branches(const Plan& plan, NodeId scan);

  const Names& all() const { return all_; }
  // Those that each edge before an end leads to.
  const std::map<Edge, Names>& by_edge() const { return by_edge_; }
  // Those that share each end, so that a record takes all of them or none.
  const std::vector<Names>& by_end() const { return by_end_; }

 private:
  Names all_;
  std::map<Edge, Names> by_edge_;
  std::vector<Names> by_end_;
};

}  // namespace penstock
