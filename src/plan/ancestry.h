#pragma once

#include <vector>

#include "plan/plan.h"

// What the nodes before a node tell of its rows.
namespace penstock {

// Whether they still have the time that their scan gave them.
bool is_untimed(const Plan& plan, NodeId node);
// Whether they come in the order of a sort.
bool follows_sort(const Plan& plan, NodeId node);
// Whether they still have all the columns of the rows at `earlier`.
bool has_columns_of(const Plan& plan, NodeId node, NodeId earlier);
// Whether they depend on a live input.
bool is_live(const Plan& plan, NodeId node);
// The node and all that it depends on, last first.
std::vector<NodeId> nodes_behind(const Plan& plan, NodeId node);

}  // namespace penstock
