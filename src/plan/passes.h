#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "plan/plan.h"

// The optimiser's passes, and what they share. Each visits a node once.
namespace penstock {

// Drops what defines unread columns, then the nodes left with nothing to do, and sets each node's `live` and
// `shown`.
void prune_columns(Plan& plan);
// Moves conditions toward the scans, within their stage.
void push_filters_down(Plan& plan);
// Makes live rows pass a Watermark and an Admit on their way to a node that uses time. Throws if one needs their end.
void guard_live_time(Plan& plan);
// Gives each join a key for every equality between its sides.
void find_join_keys(Plan& plan);

// Empties the plan and offers each node in turn, its inputs renumbered, to `place`. That appends what it likes, and
// says which node now yields the same rows, if any does.
void rebuild(Plan& plan, const std::function<std::optional<NodeId>(NodeId, Node)>& place);
NodeId append(Plan& plan, Node node);
// By NodeId.
std::vector<bool> stage_results(const Plan& plan);

}  // namespace penstock
