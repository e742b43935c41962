#pragma once

#include <string>
#include <vector>

#include "plan/plan.h"

namespace penstock {

// What each node of an optimised plan does, by its id.
std::vector<std::string> describe_nodes(const Plan& plan);

// An optimised plan for people to read: stage by stage, a line for each node.
std::string explain(const Plan& plan);

}  // namespace penstock
