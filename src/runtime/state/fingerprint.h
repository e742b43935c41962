#pragma once

#include <string>

#include "operators/operator.h"

namespace penstock {

// Equal for two nodes if state saved by one means the same to the other: they do the same with the same values, timed
// in the same way. What lies before or after them does not count. It is stored, so it must not change between versions.
std::string fingerprint(const Plan& plan, NodeId node, const Exchange& exchange);

}  // namespace penstock
