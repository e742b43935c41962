#include "operators/rejected_row.h"

#include <algorithm>
#include <vector>

#include "expr/evaluator.h"
#include "plan/shapes.h"

namespace penstock {
namespace {

Value assemble(const Plan& plan, RowShape shape, std::span<const ColumnId> columns, std::span<const Value> values,
               Arena& arena) {
  std::vector<Column> by_id(plan.column_names.size());
  for (size_t i = 0; i < columns.size(); ++i) by_id[columns[i]] = Column::constant(&values[i]);
  for (RowPart& part : shape) {
    if (!part.is_star() || by_id[part.column][0].type() != Type::raw_row) continue;
    // What a later mask would have hidden is left out.
    for (const std::string& name : plan.masked_names) {
      if (find_edit(part, name) == nullptr) part.edits.push_back({.name = name});
    }
  }
  const Row row = 0;
  const Batch batch{.size = 1, .rows = {&row, 1}, .columns = by_id, .arena = &arena};
  return make_evaluator(whole_row(std::move(shape)), plan.limits)->evaluate(batch)[row];
}

}  // namespace

void reject_columns(const Plan& plan, const RowShape& shown, std::span<const ColumnId> columns,
                    const std::function<Value(size_t)>& value_at, Position position, std::string_view reason,
                    Output& output) {
  std::vector<Value> values(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) values[i] = value_at(i);
  Arena arena;
  const auto is_at_hand = [&](ColumnId id) { return std::ranges::contains(columns, id); };
  const Value row = !shown.empty() && std::ranges::all_of(columns_of(shown), is_at_hand)
                        ? assemble(plan, shown, columns, values, arena)
                        : Value();
  std::vector<Field> fields;
  if (row.type() == Type::record) {
    for (const Field& field : fields_of(row)) fields.push_back(field);
  } else {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (plan.helper_columns.contains(columns[i])) continue;
      std::string_view name = plan.column_names[columns[i]];
      if (name.ends_with(".*")) name.remove_suffix(2);  // A whole row goes by its input's name.
      fields.push_back({name, values[i]});
    }
  }
  output.reject(position, fields, reason);
}

}  // namespace penstock
