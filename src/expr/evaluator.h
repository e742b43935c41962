#pragma once

#include <memory>

#include "base/limits.h"
#include "data/batch.h"
#include "expr/expr.h"

namespace penstock {

// Computes an expression a column at a time. For one thread.
class Evaluator {
 public:
  virtual ~Evaluator() = default;
  // The result lives in the batch's arena or its columns. A row that fails holds an error.
  virtual Column evaluate(const Batch& batch, Rows rows) = 0;
  Column evaluate(const Batch& batch) { return evaluate(batch, batch.rows); }
};

std::unique_ptr<Evaluator> make_evaluator(const ExprPtr& expr, const Limits& limits);

// Throws an authoring Error that shows the signature, unless the function takes so many arguments.
void check_argument_count(const Function& function, size_t count);

// A call as a user wrote it: throws an authoring Error if it can never work, and computes it now if its arguments
// are constant.
ExprPtr checked_call(FunctionPtr function, std::vector<ExprPtr> arguments, const Limits& limits);

}  // namespace penstock
