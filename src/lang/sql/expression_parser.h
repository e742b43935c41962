#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lang/sql/sql.h"
#include "lang/sql/syntax.h"
#include "lang/sql/token_reader.h"

namespace penstock::sql {

class ExpressionParser {
 public:
  ExpressionParser(TokenReader& tokens, Compatibility compatibility) : tokens_(tokens), compatibility_(compatibility) {}

  ExpressionPtr expression();
  // For TIMESTAMP BY, whose OVER is no function's.
  ExpressionPtr expression_before_over();
  Expressions expressions();
  OrderItem order_item();
  // The name of the function that converts to it.
  Name type();

 private:
  // How tightly an operator binds.
  enum class Level : uint8_t { any_of, all_of, comparison, sum, product, prefix };
  using Kind = Expression::Kind;

  ExpressionPtr at_least(Level lowest);
  std::optional<Level> next_level() const;
  ExpressionPtr run_of(Level level, ExpressionPtr first, size_t start);
  ExpressionPtr comparison(ExpressionPtr left, size_t start);
  ExpressionPtr predicate(ExpressionPtr left, size_t start);
  ExpressionPtr prefixed();
  ExpressionPtr primary();
  ExpressionPtr literal();
  ExpressionPtr members(ExpressionPtr record, size_t start);
  ExpressionPtr named();
  void call(Expression& call);
  void drop_prefix(Expression& call) const;
  std::unique_ptr<Over> over();
  ExpressionPtr case_expression();
  ExpressionPtr cast();

  // Of the tokens taken since `start`.
  ExpressionPtr make(Kind kind, size_t start, ExpressionPtr operand = nullptr) const;
  ExpressionPtr operation(std::string_view function, size_t start, ExpressionPtr operand) const;
  ExpressionPtr finish(ExpressionPtr expression, size_t start) const;

  TokenReader& tokens_;
  Compatibility compatibility_;
  bool calls_take_over_ = true;
  size_t recursion_ = 0;
};

}  // namespace penstock::sql
