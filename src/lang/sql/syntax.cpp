#include "lang/sql/syntax.h"

#include <utility>

#include "base/text.h"

namespace penstock::sql {

bool Expression::is_call_of(std::string_view function) const {
  return kind == Kind::call && same_name(name(), function);
}

void walk(const Expression* expression, const std::function<void(const Expression&)>& visit) {
  if (expression == nullptr) return;
  visit(*expression);
  for (const ExpressionPtr& operand : expression->operands) walk(operand.get(), visit);
  if (!expression->over) return;
  for (const ExpressionPtr& key : expression->over->partition) walk(key.get(), visit);
  for (const OrderItem& key : expression->over->order) walk(key.value.get(), visit);
  walk(expression->over->when.get(), visit);
}

void refuse(const Location& where, std::string message, std::string hint) {
  throw Error::authoring(std::move(message), where, std::move(hint));
}

}  // namespace penstock::sql
