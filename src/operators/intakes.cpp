#include "operators/intakes.h"

#include <algorithm>

namespace penstock {

size_t take(std::vector<Formula>& values, const Formula& formula) {
  for (size_t i = 0; i < values.size(); ++i) {
    if (same_expr(*values[i].expr, *formula.expr)) return i;
  }
  values.push_back(formula);
  return values.size() - 1;
}

std::vector<size_t> take(std::vector<Formula>& values, std::span<const Formula> formulas) {
  std::vector<size_t> indexes;
  indexes.reserve(formulas.size());
  for (const Formula& formula : formulas) indexes.push_back(take(values, formula));
  return indexes;
}

Formula converted(std::string_view function, const Formula& formula) {
  return {call(function, {formula.expr}), formula.text};
}

Formula as_condition(const Formula& formula) { return {all_of(conjuncts(formula.expr)), formula.text}; }

std::vector<ColumnId> columns_read(const Node& node, const Formula& condition) {
  std::vector<ColumnId> columns = node.live;
  if (condition.expr) collect_columns(*condition.expr, columns);
  std::ranges::sort(columns);
  columns.erase(std::ranges::unique(columns).begin(), columns.end());
  return columns;
}

std::vector<ColumnId> by_name(std::vector<ColumnId> columns, const Plan& plan) {
  std::ranges::stable_sort(columns, {}, [&](ColumnId id) -> const std::string& { return plan.column_names[id]; });
  return columns;
}

std::vector<ColumnId> without(std::vector<ColumnId> columns, std::span<const ColumnId> defined) {
  std::erase_if(columns, [&](ColumnId id) { return std::ranges::contains(defined, id); });
  return columns;
}

}  // namespace penstock
