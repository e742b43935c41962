#pragma once

#include <span>

#include "lang/sql/scope.h"

namespace penstock::sql {

// The rows that a SELECT's WHERE sees: joined, applied and matched, with its analytic calls computed.
// `tables` are the rows of its FROM and of each JOIN, in order.
Scope bind_from(Context& context, const Select& select, std::span<const Relation> tables);

}  // namespace penstock::sql
