#include "lang/sql/expressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "data/convert.h"
#include "expr/evaluator.h"
#include "lang/sql/calls.h"
#include "lang/sql/intrinsics.h"

namespace penstock::sql {
namespace {

using Kind = Expression::Kind;

[[noreturn]] void refuse_misplaced(const Expression& expression) {
  if (expression.kind == Kind::star) {
    refuse(expression.where, "A star cannot stand for a value here", "Name a field, or a source for its whole event.");
  }
  refuse(expression.where, "System.Window() belongs to a grouped query's results",
         "Use it in SELECT or HAVING, with GROUP BY Windows(...).");
}

}  // namespace

ExprPtr ExpressionBinder::bind(const Expression& expression) const {
  if (ExprPtr value = override_ ? override_(expression) : nullptr) return value;
  switch (expression.kind) {
    case Kind::literal: return expression.literal;
    case Kind::path: return resolve_path(context_, scope_, expression.names);
    case Kind::timestamp: return event_time();
    case Kind::star:
    case Kind::window: refuse_misplaced(expression);
    case Kind::call: return function_call(expression);
    case Kind::user_call: return user_call(expression);
    default: break;
  }
  std::vector<ExprPtr> values = operands(expression);
  return located(expression.where, [&] { return combine(expression, std::move(values)); });
}

std::vector<ExprPtr> ExpressionBinder::operands(const Expression& expression) const {
  std::vector<ExprPtr> values;
  values.reserve(expression.operands.size());
  for (const ExpressionPtr& operand : expression.operands) values.push_back(bind(*operand));
  return values;
}

ExprPtr ExpressionBinder::apply(std::string_view function, std::vector<ExprPtr> arguments) const {
  return checked_call(builtin_functions().find(function), std::move(arguments), context_.plan.limits);
}

// Not inlined, which keeps the frames of deeply nested expressions small.
[[gnu::noinline]] ExprPtr ExpressionBinder::combine(const Expression& expression, std::vector<ExprPtr> values) const {
  switch (expression.kind) {
    case Kind::member: return follow_path(context_, values[0], expression.names);
    case Kind::chain: return arithmetic(expression, values);
    case Kind::between: return all_of({apply(">=", {values[0], values[1]}), apply("<=", {values[0], values[2]})});
    case Kind::all_of: return all_of(std::move(values));
    case Kind::any_of: return any_of(std::move(values));
    case Kind::simple_case:
      for (size_t i = 1; i + 1 < values.size(); i += 2) values[i] = apply("=", {values[0], values[i]});
      return choice({values.begin() + 1, values.end()});
    case Kind::searched_case: return choice(std::move(values));
    case Kind::try_cast: return apply("$try", {apply(expression.name(), std::move(values))});
    default: return apply(expression.name(), std::move(values));
  }
}

ExprPtr ExpressionBinder::arithmetic(const Expression& expression, const std::vector<ExprPtr>& values) const {
  std::vector<Link> links;
  for (size_t i = 1; i < values.size(); ++i) links.push_back({expression.names[i - 1].text, values[i]});
  return chain(values.front(), links, context_.plan.limits);
}

ExprPtr ExpressionBinder::function_call(const Expression& call) const {
  if (ExprPtr value = special_call(call)) return value;
  const FunctionPtr function = scalar_function(call);
  std::vector<ExprPtr> arguments;
  for (const ExpressionPtr& operand : call.operands) {
    const bool is_keyword = function->info.keyword_first && arguments.empty();
    arguments.push_back(is_keyword ? text_constant(keyword(*operand)) : bind(*operand));
  }
  return located(call.where, [&] { return checked_call(function, std::move(arguments), context_.plan.limits); });
}

[[gnu::noinline]] ExprPtr ExpressionBinder::special_call(const Expression& call) const {
  if (const auto computed = scope_.analytics.find(&call); computed != scope_.analytics.end()) {
    return column(computed->second);
  }
  if (call.is_call_of("GetMetadataPropertyValue")) return metadata(call);
  const std::optional<SourceGap> gap = as_source_gap(call, scope_);
  return gap ? elapsed(gap->from->time, gap->to->time, gap->unit) : nullptr;
}

ExprPtr ExpressionBinder::user_call(const Expression& call) const {
  const FunctionPtr function = user_function(call, context_.options);
  std::vector<ExprPtr> arguments;
  arguments.reserve(call.operands.size());
  for (const ExpressionPtr& operand : call.operands) arguments.push_back(argument(*operand).expr);
  return located(call.where, [&] { return checked_call(function, std::move(arguments), context_.plan.limits); });
}

ExprPtr ExpressionBinder::metadata(const Expression& call) const {
  expect_arguments(call, 2, 2, "GetMetadataPropertyValue(input, 'property')");
  const Expression& input = *call.operands[0];
  const Source* source = scope_.find(input);
  if (source == nullptr)
    refuse(input.where, "This is not the name of an input here", suggest(input.where.text(), scope_.names()));
  const ExprPtr property = bind(*call.operands[1]);
  ExprPtr value = located(call.where, [&] { return resolve_metadata(context_, source->shape, property); });
  if (!value)
    refuse(input.where, "Only an input's own events have metadata", "Read it in the step that reads the input.");
  return value;
}

Formula ExpressionBinder::formula(const Expression& expression) const {
  return located(expression.where, [&] {
    Formula bound{bind(expression), quote(expression.where)};
    context_.note_expression(*bound.expr);
    return bound;
  });
}

std::vector<Formula> ExpressionBinder::formulas(const Expressions& expressions) const {
  std::vector<Formula> all;
  all.reserve(expressions.size());
  for (const ExpressionPtr& expression : expressions) all.push_back(formula(*expression));
  return all;
}

Formula ExpressionBinder::argument(const Expression& expression) const {
  if (expression.kind != Kind::star) return formula(expression);
  return expression.operands.empty() ? whole_event() : formula(*expression.operands.front());
}

Formula ExpressionBinder::whole_event() const { return {resolve_path(context_, scope_.shape(), {}), "*"}; }

Value ExpressionBinder::constant_number(const Expression& expression) const {
  const Value value = bind(expression)->constant.get();
  return value.type() == Type::integer || value.type() == Type::real ? value : Value();
}

int64_t ExpressionBinder::whole_number(const Expression& expression, std::string_view what, int64_t least,
                                       int64_t most) const {
  const Value value = constant_number(expression);
  if (value.type() != Type::integer || value.as_integer() < least || value.as_integer() > most) {
    refuse(expression.where, fmt::format("{} must be a whole number from {} to {}", what, least, format_count(most)));
  }
  return value.as_integer();
}

double ExpressionBinder::number(const Expression& expression, std::string_view what, double least, double most) const {
  const Value value = constant_number(expression);
  if (value.is_null() || as_double(value) < least || as_double(value) > most) {
    refuse(expression.where, fmt::format("{} must be a number from {} to {}", what, least, most));
  }
  return as_double(value);
}

std::string ExpressionBinder::text(const Expression& expression, std::string_view what) const {
  const ExprPtr value = bind(expression);
  if (value->constant.get().type() != Type::text) {
    refuse(expression.where, fmt::format("{} must be fixed text", what), "Put it in single quotes.");
  }
  return std::string(value->constant.get().bytes());
}

Formula as_ordered(const Context& context, Formula value) {
  if (!context.is_typed_text(*value.expr)) value.expr = call("$as_spelled", {value.expr});
  return value;
}

ExprPtr reusing(const ExprPtr& expr, std::span<const Definition> definitions) {
  return rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind == Expr::Kind::constant) return part;
    const auto same = std::ranges::find_if(definitions, [&](const Definition& definition) {
      return definition.formula.expr->weight == part->weight && same_expr(*definition.formula.expr, *part);
    });
    return same == definitions.end() ? nullptr : column(same->column);
  });
}

}  // namespace penstock::sql
