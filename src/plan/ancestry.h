#pragma once

#include <optional>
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
// The same for every node, by its id.
std::vector<bool> live_nodes(const Plan& plan);
// Whether a node needs its rows in order of time.
bool uses_time(const Node& node);
// The scan whose batches reach the node with no exchange between, if there is one.
std::optional<NodeId> scan_before(const Plan& plan, NodeId node);
// The node and all that it depends on, last first.
std::vector<NodeId> nodes_behind(const Plan& plan, NodeId node);

}  // namespace penstock
