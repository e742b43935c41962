#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "expr/evaluator.h"
#include "operators/operator.h"

namespace penstock {

// The reason to give when `formula` yields the error `failure`.
std::string failure_reason(const Formula& formula, Value failure);

// Formulas that pass on these columns as they are.
std::vector<Formula> column_formulas(std::span<const ColumnId> columns, const Plan& plan);

// A formula that rejects the rows on which it fails. For one thread.
class CheckedFormula {
 public:
  CheckedFormula(Formula formula, const Limits& limits);
  // Narrows `batch.rows` to those that did not fail.
  Column evaluate(Batch& batch, Output& output);

 private:
  Formula formula_;
  std::unique_ptr<Evaluator> evaluator_;
};

// Takes an intake's values from batches. For one thread.
class IntakeReader {
 public:
  IntakeReader(const Exchange::Intake& intake, const Limits& limits);
  // The same rows, but for those rejected, with the values as columns 0, 1, ...
  Batch read(Batch batch, Output& output);

 private:
  std::vector<CheckedFormula> formulas_;
  std::vector<Column> columns_;
};

}  // namespace penstock
