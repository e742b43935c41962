#pragma once

#include <optional>
#include <vector>

#include "lang/sql/expressions.h"

namespace penstock::sql {

struct TimeBounds {
  std::optional<StreamJoin::Range> range;  // None unless the condition bounds it at both ends.
  std::vector<const Expression*> rest;     // The conjuncts that the range does not make sure of.
};

// What the DATEDIFFs in a join's condition say of the time from the rows so far to the scope's last source. The range
// lets through every pair that they do, and more where the rows so far are not at one fixed distance from a source.
TimeBounds find_time_bounds(const Expression& condition, const ExpressionBinder& rows);

// Updates each source's lag once the last has been joined within `range`.
void advance_lags(std::vector<Source>& sources, const std::optional<StreamJoin::Range>& range);

}  // namespace penstock::sql
