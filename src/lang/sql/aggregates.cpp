#include "lang/sql/aggregates.h"

#include <fmt/format.h>

#include <algorithm>

#include "lang/sql/calls.h"

namespace penstock::sql {
namespace {

using Kind = AggregateCall::Kind;

constexpr int64_t max_top_count = 1'000'000;

bool is_percentile(Kind kind) { return kind == Kind::percentile_continuous || kind == Kind::percentile_discrete; }
bool is_ranked(Kind kind) { return kind == Kind::top_one || kind == Kind::collect_top || is_percentile(kind); }

void check_clauses(const Expression& call, Kind kind) {
  const std::string& name = call.name();
  const Over* over = call.over.get();
  const bool is_ordered = over != nullptr && !over->order.empty();
  if (is_ranked(kind) && !is_ordered) {
    refuse(call.where, fmt::format("{} needs an order", name), "Add OVER (ORDER BY field).");
  }
  if (call.distinct && over != nullptr) refuse(call.where, "DISTINCT cannot be used with OVER", "Remove one of them.");
  if (over == nullptr) return;
  if (is_percentile(kind) && (over->order.size() > 1 || over->limit || over->when || !over->partition.empty())) {
    refuse(over->where, fmt::format("{} takes one field to order by, and nothing else", name),
           "Write OVER (ORDER BY field), and put the keys in GROUP BY.");
  }
  if (!over->limit && (!is_ranked(kind) || over->when || !over->partition.empty())) {
    refuse(over->where, fmt::format("{} with this OVER must say how far back it reaches", name),
           "Add LIMIT DURATION(unit, count), or put the keys in GROUP BY.");
  }
  if (!is_ranked(kind) && is_ordered) {
    refuse(over->where, fmt::format("{} takes no ORDER BY", name), "Remove it: rows are taken in order of time.");
  }
}

bool counts_events(const Expression& call, const Scope& scope) {
  if (call.operands.empty()) return true;
  const Expression& counted = *call.operands.front();
  return counted.kind == Expression::Kind::star ||
         (scope.find(counted) != nullptr && !has_column(scope.shape(), counted.name()));
}

void bind_arguments(const Expression& call, const ExpressionBinder& rows, AggregateCall& bound) {
  const Expressions& operands = call.operands;
  const auto value_or_event = [&](size_t index) {
    return index < operands.size() ? rows.argument(*operands[index]) : rows.whole_event();
  };
  switch (bound.kind) {
    case Kind::count:
    case Kind::collect:
    case Kind::top_one:
      expect_arguments(call, 0, 1, call.name() + "(value)");
      if (bound.kind == Kind::count && !call.distinct && counts_events(call, rows.scope())) {
        bound.kind = Kind::count_rows;
      } else {
        bound.argument = value_or_event(0);
      }
      return;
    case Kind::collect_top:
      expect_arguments(call, 1, 2, "CollectTop(count) or CollectTop(count, value)");
      bound.top_count = rows.whole_number(*operands[0], "The count", 1, max_top_count);
      bound.argument = value_or_event(1);
      return;
    case Kind::percentile_continuous:
    case Kind::percentile_discrete:
      expect_arguments(call, 1, 1, call.name() + "(0.95) OVER (ORDER BY field)");
      bound.fraction = rows.number(*operands[0], "The percentile", 0, 1);
      return;
    default:
      expect_arguments(call, 1, 1, call.name() + "(value)");
      bound.argument = {rows.formula(*operands[0]).expr, quote(call.where)};
      if (bound.kind == Kind::min || bound.kind == Kind::max)
        bound.argument = as_ordered(rows.context(), bound.argument);
  }
}

}  // namespace

AggregateCall bind_aggregate(const Expression& call, const ExpressionBinder& rows) {
  AggregateCall bound{.kind = *aggregate_kind(call)};
  check_clauses(call, bound.kind);
  bound.distinct = call.distinct && bound.kind != Kind::min && bound.kind != Kind::max;
  bind_arguments(call, rows, bound);
  if (!call.over) return bound;
  for (const OrderItem& key : call.over->order) {
    bound.order.push_back({as_ordered(rows.context(), rows.formula(*key.value)), key.descending});
  }
  return bound;
}

bool same_formula(const Formula& a, const Formula& b) {
  return a.expr && b.expr ? same_expr(*a.expr, *b.expr) : a.expr == b.expr;
}

bool same_aggregate(const AggregateCall& a, const AggregateCall& b) {
  return a.kind == b.kind && a.distinct == b.distinct && a.top_count == b.top_count && a.fraction == b.fraction &&
         same_formula(a.argument, b.argument) &&
         std::ranges::equal(a.order, b.order, [](const SortKey& x, const SortKey& y) {
           return x.descending == y.descending && same_formula(x.formula, y.formula);
         });
}

}  // namespace penstock::sql
