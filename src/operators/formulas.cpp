#include "operators/formulas.h"

#include <algorithm>
#include <utility>

namespace penstock {

std::string failure_reason(const Formula& formula, Value failure) { return formula.text + ": " + failure.reason(); }

std::vector<Formula> column_formulas(std::span<const ColumnId> columns, const Plan& plan) {
  std::vector<Formula> formulas;
  formulas.reserve(columns.size());
  for (const ColumnId id : columns) formulas.push_back({column(id), plan.column_names[id]});
  return formulas;
}

CheckedFormula::CheckedFormula(Formula formula, const Limits& limits)
    : formula_(std::move(formula)), evaluator_(make_evaluator(formula_.expr, limits)) {}

Column CheckedFormula::evaluate(Batch& batch, Output& output) {
  const Column values = evaluator_->evaluate(batch);
  // A column never holds an error: whatever defined it rejected those rows.
  if (formula_.expr->kind == Expr::Kind::column) return values;
  if (std::ranges::none_of(batch.rows, [&](Row row) { return values[row].is_error(); })) return values;

  auto* kept = batch.arena->allocate<Row>(batch.rows.size());
  size_t count = 0;
  for (const Row row : batch.rows) {
    if (values[row].is_error()) {
      output.reject(batch, row, failure_reason(formula_, values[row]));
    } else {
      kept[count++] = row;
    }
  }
  batch.rows = {kept, count};
  return values;
}

IntakeReader::IntakeReader(const Exchange::Intake& intake, const Limits& limits) : columns_(intake.values.size()) {
  for (const Formula& formula : intake.values) formulas_.emplace_back(formula, limits);
}

Batch IntakeReader::read(Batch batch, Output& output) {
  for (size_t i = 0; i < formulas_.size(); ++i) columns_[i] = formulas_[i].evaluate(batch, output);
  batch.columns = columns_;
  return batch;
}

}  // namespace penstock
