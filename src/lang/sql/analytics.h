#pragma once

#include <span>
#include <vector>

#include "lang/sql/scope.h"

namespace penstock::sql {

// Appends the analytic calls in `expression`, which may be null.
void find_analytics(const Expression* expression, std::vector<const Expression*>& calls);

// Computes the calls over the scope's rows, with a node for each way of partitioning them, and moves the scope there.
void add_analytics(Context& context, Scope& scope, std::span<const Expression* const> calls);

}  // namespace penstock::sql
