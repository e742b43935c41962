#pragma once

#include <vector>

#include "operators/harness.h"

// Every aggregate, computed the slow and obvious way.
namespace penstock::harness {

// Calls of each kind over generated events. Those with `Collect` cannot use a combiner.
std::vector<AggregateCall> sample_calls(bool with_collect);
// Over events in time order.
Value model_result(const AggregateCall& call, const Events& events);

}  // namespace penstock::harness
