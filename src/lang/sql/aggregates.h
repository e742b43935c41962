#pragma once

#include "lang/sql/expressions.h"

namespace penstock::sql {

// A call that has an aggregate_kind, in its grouped or its trailing form.
AggregateCall bind_aggregate(const Expression& call, const ExpressionBinder& rows);

// Either may have no expression.
bool same_formula(const Formula& a, const Formula& b);
bool same_aggregate(const AggregateCall& a, const AggregateCall& b);

}  // namespace penstock::sql
