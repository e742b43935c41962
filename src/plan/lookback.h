#pragma once

#include "plan/plan.h"

namespace penstock {

// How long before a moment a live scan's rows can have arrived that bear on results from that moment on. It stops at
// last_valid_time.
Duration lookback(const Plan& plan, NodeId scan);

}  // namespace penstock
