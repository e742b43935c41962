#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "plan/plan.h"

// For working out which values a node takes from its input.
namespace penstock {

// The index of `formula` among an intake's values, to which it is added unless it is there already.
size_t take(std::vector<Formula>& values, const Formula& formula);
std::vector<size_t> take(std::vector<Formula>& values, std::span<const Formula> formulas);

// The formula passed through a built-in function of one argument.
Formula converted(std::string_view function, const Formula& formula);
// The formula as a boolean, whatever its type. With no expression it is true.
Formula as_condition(const Formula& formula);

// The columns that later nodes or `condition` read, ascending. The condition may have no expression.
std::vector<ColumnId> columns_read(const Node& node, const Formula& condition = {});
// Saved rows hold their columns in this order, since edits elsewhere in a flow change that of the ids.
std::vector<ColumnId> by_name(std::vector<ColumnId> columns, const Plan& plan);
// Those of `columns` that are not among `defined`.
std::vector<ColumnId> without(std::vector<ColumnId> columns, std::span<const ColumnId> defined);

}  // namespace penstock
