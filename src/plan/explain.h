#pragma once

#include <string>

#include "plan/plan.h"

namespace penstock {

// An optimised plan for people to read: stage by stage, a line for each node.
std::string explain(const Plan& plan);

}  // namespace penstock
