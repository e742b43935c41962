#pragma once

#include <string>

#include "operators/operator.h"

namespace penstock {

// Equal for two nodes if state saved by one means the same to the other: they do the same with the same fields, timed
// and masked in the same way. Nothing else before or after them counts. It is stored, so it must not change between
// versions.
std::string fingerprint(const Plan& plan, NodeId node, const Exchange& exchange);

}  // namespace penstock
