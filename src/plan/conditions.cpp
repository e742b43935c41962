#include "plan/conditions.h"

#include <algorithm>

#include "expr/define.h"

namespace penstock {
namespace {

bool all_arguments(const Expr& expr, bool (&test)(const Expr&)) {
  return std::ranges::all_of(expr.arguments, [&](const ExprPtr& argument) { return test(*argument); });
}

bool is_plain_value(const Expr& expr) {
  if (expr.kind == Expr::Kind::constant) return !expr.constant.get().is_error();
  if (expr.kind == Expr::Kind::column) return true;
  return expr.function && expr.function->name == "$first_present" && all_arguments(expr, is_plain_value);
}

}  // namespace

bool is_safe(const Expr& condition) {
  switch (condition.kind) {
    case Expr::Kind::constant:
      return condition.constant.get().is_null() || condition.constant.get().type() == Type::boolean;
    case Expr::Kind::all_of:
    case Expr::Kind::any_of: return all_arguments(condition, is_safe);
    case Expr::Kind::call: break;
    default: return false;
  }
  const std::string& name = condition.function->name;
  if (name == "$not") return all_arguments(condition, is_safe);
  return (name == "=" || name == "<>" || name == "$in" || name == "$is_null") &&
         all_arguments(condition, is_plain_value);
}

bool must_stay(const Expr& expr) {
  const FunctionPtr& function = expr.function;
  if (function && function->info.varies) return true;
  if (function && !function->name.starts_with('$') && builtin_functions().find(function->name) != function) return true;
  return std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) { return must_stay(*argument); });
}

ExprPtr may_hold(const ExprPtr& condition) {
  static const FunctionPtr function = [] {
    FunctionRegistry registry;
    registry.add(
        define({"$may_hold"}, [](Fallible holds) { return Value::boolean(holds.is_error() || holds.is_true()); }));
    return registry.find("$may_hold");
  }();
  return call(function, {all_of({condition})});
}

ExprPtr renamed(const ExprPtr& expr, const std::function<std::optional<ColumnId>(ColumnId)>& rename) {
  bool complete = true;
  const auto new_id = [&](ColumnId id) {
    const std::optional<ColumnId> found = rename(id);
    complete = complete && found;
    return found.value_or(id);
  };
  const ExprPtr result = rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->kind == Expr::Kind::column) return column(new_id(part->column));
    return part->kind == Expr::Kind::whole_row ? whole_row(with_columns(part->shape, new_id)) : nullptr;
  });
  return complete ? result : nullptr;
}

template <class Join>
JoinView::JoinView(Join& join, const std::vector<Alias>* left, const std::vector<Alias>& right)
    : condition_(&join.condition), keys_(&join.keys), outer_(join.outer), passes_left_on_(left == nullptr) {
  if (left != nullptr) {
    for (const Alias& alias : *left) origins_[0][alias.column] = alias.from;
  }
  for (const Alias& alias : right) origins_[1][alias.column] = alias.from;
}

std::optional<JoinView> JoinView::of(Node& node) {
  if (auto* join = std::get_if<StreamJoin>(&node.operation)) return JoinView(*join, &join->left, join->right);
  if (auto* join = std::get_if<ReferenceJoin>(&node.operation)) return JoinView(*join, nullptr, join->table);
  return std::nullopt;
}

ExprPtr JoinView::over_input(const ExprPtr& expr, size_t side) const {
  const bool unchanged = side == 0 && passes_left_on_;
  if (!unchanged && reads_event_time(*expr)) return nullptr;
  return renamed(expr, [&](ColumnId id) -> std::optional<ColumnId> {
    if (unchanged) return origins_[1].contains(id) ? std::nullopt : std::optional(id);
    const auto origin = origins_[side].find(id);
    return origin == origins_[side].end() ? std::nullopt : std::optional(origin->second);
  });
}

}  // namespace penstock
