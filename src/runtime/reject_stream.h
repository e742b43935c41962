#pragma once

#include "runtime/gathering.h"
#include "runtime/rejects.h"

// How rejected rows become the rows of a Rejects node.
namespace penstock {

// It has no intakes: `add_rejected_row` feeds it.
Exchange make_exchange(const Rejects& rejects, const OperatorContext& context);

// For one thread at a time. The row gets the time `now`.
void add_rejected_row(Gathering& gathering, const Reject& reject, const Origin& origin, const Plan& plan, Time now);

}  // namespace penstock
