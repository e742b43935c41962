#include "lang/sql/joins.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "lang/sql/calls.h"
#include "lang/sql/expressions.h"
#include "lang/sql/time_bounds.h"
#include "plan/conditions.h"

namespace penstock::sql {
namespace {

// Gives each column of the scope a new id, as one side of a join. `own_time` will hold that side's time.
std::vector<Alias> make_side(Context& context, Scope& scope, ColumnId own_time) {
  std::vector<Alias> aliases;
  std::map<ColumnId, ColumnId> known;
  const auto alias_of = [&](ColumnId from) {
    const auto [entry, is_new] = known.try_emplace(from);
    if (is_new) entry->second = aliases.emplace_back(context.add_column_like(from), from).column;
    return entry->second;
  };
  for (Source& source : scope.sources) {
    source.shape = with_columns(std::move(source.shape), alias_of);
    if (!source.time) continue;
    source.time = column(source.time->kind == Expr::Kind::event_time ? own_time : alias_of(source.time->column));
  }
  for (ColumnId& key : scope.partition) key = alias_of(key);
  for (auto& [call, result] : scope.analytics) result = alias_of(result);
  return aliases;
}

// The node joins the plan before its condition is bound, since fields are pulled through it as they are named.
void attach(Context& context, Scope& scope, Scope right, Operation operation, bool outer) {
  scope.node = context.add(std::move(operation), {scope.node, right.node});
  scope.sources.push_back(std::move(right.sources.front()));
  scope.sources.back().may_be_unmatched = outer;
  scope.analytics.merge(right.analytics);
  scope.is_reference = scope.is_reference && right.is_reference;
}

Formula bind_condition(const ExpressionBinder& rows, const Attachment& join,
                       const std::vector<const Expression*>& parts) {
  std::vector<ExprPtr> conditions;
  conditions.reserve(parts.size());
  for (const Expression* part : parts) conditions.push_back(rows.formula(*part).expr);
  return {all_of(std::move(conditions)), quote(join.condition ? join.condition->where : join.where)};
}

std::vector<const Expression*> whole_condition(const Attachment& join) {
  if (!join.condition) return {};
  return {join.condition.get()};
}

void add_reference_join(Context& context, Scope& scope, Scope table, const Attachment& join) {
  ReferenceJoin node{.table = make_side(context, table, 0), .outer = join.outer};
  attach(context, scope, std::move(table), std::move(node), join.outer);
  Formula condition = bind_condition(ExpressionBinder(context, scope), join, whole_condition(join));
  std::get<ReferenceJoin>(context.plan.nodes[scope.node].operation).condition = std::move(condition);
}

void add_stream_join(Context& context, Scope& scope, Scope right, const Attachment& join) {
  if (scope.is_reference && context.counts_as_live(right.node, right.is_reference)) {
    refuse(join.where, "Reference data can only be the right side of a join to a live input", "Swap the two sides.");
  }
  const std::string left_name = scope.sources.front().name;
  const std::string right_name = right.sources.front().name;
  StreamJoin node{.left_time = context.plan.add_helper_column("left.time"),
                  .right_time = context.plan.add_helper_column("right.time"),
                  .outer = join.outer};
  node.left = make_side(context, scope, node.left_time);
  node.right = make_side(context, right, node.right_time);
  attach(context, scope, std::move(right), std::move(node), join.outer);

  const ExpressionBinder rows(context, scope);
  const TimeBounds bounds = join.condition ? find_time_bounds(*join.condition, rows) : TimeBounds();
  Formula condition = bind_condition(rows, join, bounds.rest);
  if (!bounds.range) {
    context.require_bounded(
        scope.node, scope.is_reference, join.condition ? join.condition->where : join.where,
        "A join with no time bound",
        fmt::format("Bound it at both ends in ON, as in AND DATEDIFF(second, {}, {}) BETWEEN 0 AND 60.", left_name,
                    right_name));
  }
  advance_lags(scope.sources, bounds.range);
  auto& added = std::get<StreamJoin>(context.plan.nodes[scope.node].operation);
  added.condition = std::move(condition);
  added.range = bounds.range;
}

void check_name_is_free(const Scope& scope, const Name& name) {
  if (scope.find(name.text) == nullptr) return;
  refuse(name.where, fmt::format("Two sources here are named '{}'", name.text),
         "Give each an alias of its own, with AS.");
}

}  // namespace

void add_join(Context& context, Scope& scope, Scope right, const Attachment& join) {
  check_name_is_free(scope, join.source.visible_name());
  if (right.is_reference && !scope.is_reference) return add_reference_join(context, scope, std::move(right), join);
  add_stream_join(context, scope, std::move(right), join);
}

void add_apply(Context& context, Scope& scope, const Attachment& apply) {
  const Expression& call = *apply.applied;
  const bool of_array = call.is_call_of("GetArrayElements");
  if (!of_array && !call.is_call_of("GetRecordProperties")) {
    refuse(call.where, "APPLY takes GetArrayElements(array) or GetRecordProperties(record)",
           call.kind == Expression::Kind::call
               ? suggest_nearest(call.name(), std::vector<std::string>{"GetArrayElements", "GetRecordProperties"})
               : "");
  }
  expect_arguments(call, 1, 1, of_array ? "GetArrayElements(array)" : "GetRecordProperties(record)");
  check_name_is_free(scope, *apply.source.alias);

  const std::string key_name = of_array ? "ArrayIndex" : "PropertyName";
  const std::string value_name = of_array ? "ArrayValue" : "PropertyValue";
  Unnest node{.nested = ExpressionBinder(context, scope).argument(*call.operands.front()),
              .expected = of_array ? Type::array : Type::record,
              .outer = apply.outer,
              .key = context.plan.add_column(key_name),
              .value = context.plan.add_column(value_name)};
  scope.sources.push_back({apply.source.alias->text, {{node.key, key_name}, {node.value, value_name}}});
  scope.node = context.add(std::move(node), {scope.node});
}

}  // namespace penstock::sql
