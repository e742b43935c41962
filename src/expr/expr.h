#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "data/batch.h"
#include "data/row_shape.h"
#include "expr/function.h"

namespace penstock {

struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

// A bound expression, shared by every language. Immutable; make one with the functions below.
struct Expr {
  enum class Kind : uint8_t {
    constant,
    column,
    event_time,
    whole_row,  // A record of the fields in `shape`.
    call,
    // These three compute an argument only for the rows that are still undecided.
    all_of,
    any_of,
    choice,  // Condition, result, condition, result, ..., otherwise.
  };

  Kind kind = Kind::constant;
  OwnedValue constant;
  ColumnId column = 0;
  RowShape shape;
  FunctionPtr function;
  std::vector<ExprPtr> arguments;
  size_t weight = 1;  // Nodes in the tree, counting a shared one at each use.
};

ExprPtr constant(Value value);
// Takes text that need not be padded.
ExprPtr text_constant(std::string_view text);
ExprPtr column(ColumnId id);
ExprPtr event_time();
ExprPtr whole_row(RowShape shape);
ExprPtr call(FunctionPtr function, std::vector<ExprPtr> arguments);
// Of a built-in function or operator that is known to exist.
ExprPtr call(std::string_view name, std::vector<ExprPtr> arguments);
// Three-valued AND and OR. A deciding argument outweighs an error in another, whatever their order.
ExprPtr all_of(std::vector<ExprPtr> conditions);
ExprPtr any_of(std::vector<ExprPtr> conditions);
ExprPtr choice(std::vector<ExprPtr> arguments);

// The conditions that AND joins in `condition`; none if it is null.
std::vector<ExprPtr> conjuncts(const ExprPtr& condition);
// Appends the columns that `expr` reads, with repeats.
void collect_columns(const Expr& expr, std::vector<ColumnId>& columns);
bool reads_event_time(const Expr& expr);
bool same_expr(const Expr& a, const Expr& b);
// `expr` with each subtree replaced for which `replacement` gives something. It is not asked about what it replaced.
ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replacement);

// As SQL, for plans.
std::string describe(const Expr& expr, std::span<const std::string> column_names);
std::string describe(const RowShape& shape, std::span<const std::string> column_names);

}  // namespace penstock
