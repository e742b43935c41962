#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "lang/sql/scope.h"

namespace penstock::sql {

// Gives the value of a part of an expression that means something special in some clause; else null.
using Override = std::function<ExprPtr(const Expression&)>;

// Binds expressions over the rows of a scope. Aggregates are refused unless the override takes them.
class ExpressionBinder {
 public:
  ExpressionBinder(Context& context, const Scope& scope, Override override = {})
      : context_(context), scope_(scope), override_(std::move(override)) {}

  Context& context() const { return context_; }
  const Scope& scope() const { return scope_; }

  ExprPtr bind(const Expression& expression) const;
  Formula formula(const Expression& expression) const;
  std::vector<Formula> formulas(const Expressions& expressions) const;
  // A function's argument, in which a star stands for a record.
  Formula argument(const Expression& expression) const;
  // The whole event as a record.
  Formula whole_event() const;

  // The integer or real that the expression always is; else NULL.
  Value constant_number(const Expression& expression) const;
  // Each refuses anything but a constant in the range, calling it `what`.
  int64_t whole_number(const Expression& expression, std::string_view what, int64_t least, int64_t most) const;
  double number(const Expression& expression, std::string_view what, double least, double most) const;
  std::string text(const Expression& expression, std::string_view what) const;

 private:
  std::vector<ExprPtr> operands(const Expression& expression) const;
  ExprPtr apply(std::string_view function, std::vector<ExprPtr> arguments) const;
  ExprPtr combine(const Expression& expression, std::vector<ExprPtr> values) const;
  ExprPtr arithmetic(const Expression& expression, const std::vector<ExprPtr>& values) const;
  ExprPtr function_call(const Expression& call) const;
  ExprPtr special_call(const Expression& call) const;
  ExprPtr user_call(const Expression& call) const;
  ExprPtr metadata(const Expression& call) const;

  Context& context_;
  const Scope& scope_;
  Override override_;
};

// `value` as MIN, MAX and rankings order it: text acts as the number or time that it spells, unless typed as text.
Formula as_ordered(const Context& context, Formula value);
// `expr`, reading a column wherever it would compute what the column is defined as.
ExprPtr reusing(const ExprPtr& expr, std::span<const Definition> definitions);

}  // namespace penstock::sql
