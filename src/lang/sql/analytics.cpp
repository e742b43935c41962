#include "lang/sql/analytics.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "lang/sql/aggregates.h"
#include "lang/sql/calls.h"
#include "lang/sql/windows.h"

namespace penstock::sql {
namespace {

using Kind = Analytic::Call::Kind;

constexpr int64_t max_lag = 1'000'000;
constexpr int64_t max_history_size = 100'000;

void bind_detector(const Expression& call, const ExpressionBinder& rows, Analytic::Call& bound) {
  const bool has_mode = bound.kind == Kind::spike_and_dip;
  expect_arguments(
      call, has_mode ? 4 : 3, has_mode ? 4 : 3,
      fmt::format("{}(value, confidence, historySize{})", call.name(), has_mode ? ", 'spikesanddips'" : ""));
  bound.argument = rows.formula(*call.operands[0]);
  bound.confidence = rows.number(*call.operands[1], "The confidence", 1, 100);
  bound.count = rows.whole_number(*call.operands[2], "The history size", 1, max_history_size);
  if (!has_mode) return;
  static const std::vector<std::string> modes = {"spikes", "dips", "spikesanddips"};
  const std::string mode = fold_name(rows.text(*call.operands[3], "The mode"));
  if (!std::ranges::contains(modes, mode)) {
    refuse(call.operands[3]->where, fmt::format("There is no mode '{}'", mode), suggest(mode, modes));
  }
  bound.spikes = mode != "dips";
  bound.dips = mode != "spikes";
}

void bind_arguments(const Expression& call, const ExpressionBinder& rows, Analytic::Call& bound) {
  const Expressions& operands = call.operands;
  switch (bound.kind) {
    case Kind::lag:
      expect_arguments(call, 1, 3, "LAG(value, offset, default), where the last two are optional");
      bound.argument = rows.argument(*operands[0]);
      if (operands.size() > 1) bound.count = rows.whole_number(*operands[1], "The offset", 1, max_lag);
      if (operands.size() > 2) bound.fallback = rows.formula(*operands[2]);
      return;
    case Kind::last:
      expect_arguments(call, 1, 2, "LAST(value) or LAST(value, default)");
      bound.argument = rows.argument(*operands[0]);
      if (operands.size() > 1) bound.fallback = rows.formula(*operands[1]);
      return;
    case Kind::is_first:
      expect_arguments(call, 2, 2, "ISFIRST(unit, count)");
      bound.duration = bind_duration(*operands[0], *operands[1], rows);
      return;
    case Kind::trailing: bound.aggregate = bind_aggregate(call, rows); return;
    case Kind::row_number: return;
    case Kind::spike_and_dip:
    case Kind::change_point: bind_detector(call, rows, bound);
  }
}

Analytic::Call bind_analytic(const Expression& call, const ExpressionBinder& rows) {
  Analytic::Call bound{.kind = *analytic_kind(call)};
  const Over* over = call.over.get();
  const bool has_limit = over != nullptr && over->limit;
  if (bound.kind != Kind::is_first && !has_limit) {
    refuse(call.where, fmt::format("{} must say how far back it reaches", call.name()),
           "Add OVER (LIMIT DURATION(unit, count)), with any PARTITION BY before the LIMIT.");
  }
  if (bound.kind == Kind::is_first && has_limit) {
    refuse(over->limit->where, "ISFIRST takes no LIMIT DURATION", "Remove it: the arguments give the interval.");
  }
  if (bound.kind != Kind::trailing && (call.distinct || (over != nullptr && !over->order.empty()))) {
    refuse(call.where, fmt::format("{} takes no DISTINCT or ORDER BY", call.name()),
           "Remove it: rows are taken in order of time.");
  }
  bind_arguments(call, rows, bound);
  if (has_limit) bound.duration = bind_duration(*over->limit, rows);
  if (over != nullptr && over->when) bound.when = rows.formula(*over->when);
  return bound;
}

bool same_call(const Analytic::Call& a, const Analytic::Call& b) {
  return a.kind == b.kind && a.duration == b.duration && a.count == b.count && a.confidence == b.confidence &&
         a.spikes == b.spikes && a.dips == b.dips && same_formula(a.argument, b.argument) &&
         same_formula(a.fallback, b.fallback) && same_formula(a.when, b.when) &&
         same_aggregate(a.aggregate, b.aggregate);
}

}  // namespace

void find_analytics(const Expression* expression, std::vector<const Expression*>& calls) {
  walk(expression, [&](const Expression& part) {
    if (!analytic_kind(part)) return;
    if (calls.size() == max_list_size) {
      refuse(part.where, fmt::format("A SELECT can have at most {}", format_count(max_list_size, "analytic call")));
    }
    calls.push_back(&part);
  });
}

void add_analytics(Context& context, Scope& scope, std::span<const Expression* const> calls) {
  const ExpressionBinder rows(context, scope);
  std::vector<Analytic> nodes;
  // Kept from the scope until all are bound, so that one call inside another is refused.
  std::map<const Expression*, ColumnId> results;
  for (const Expression* call : calls) {
    Analytic::Call bound = bind_analytic(*call, rows);
    const std::vector<Formula> partition =
        within_partitions(context, scope, call->over ? rows.formulas(call->over->partition) : std::vector<Formula>());
    auto node = std::ranges::find_if(
        nodes, [&](const Analytic& known) { return std::ranges::equal(known.partition, partition, same_formula); });
    if (node == nodes.end()) node = nodes.insert(node, {partition});
    auto same = std::ranges::find_if(node->calls, [&](const Analytic::Call& known) { return same_call(known, bound); });
    if (same == node->calls.end()) {
      bound.column = context.plan.add_column(quote(call->where));
      same = node->calls.insert(same, std::move(bound));
    }
    results[call] = same->column;
  }
  for (Analytic& node : nodes) scope.node = context.add(std::move(node), {scope.node});
  scope.analytics.merge(results);
}

}  // namespace penstock::sql
