#include "operators/match/match_layout.h"

#include <algorithm>
#include <utility>

#include "operators/intakes.h"
#include "operators/operators.h"

namespace penstock {
namespace {

MatchLayout::Variable lay_out_variable(MatchLayout& layout, size_t index) {
  const Match& match = layout.match;
  MatchLayout::Variable variable{.condition = as_condition(match.variables[index].condition)};
  std::vector<ColumnId> read;
  collect_columns(*variable.condition.expr, read);
  for (size_t i = 0; i < match.summaries.size(); ++i) {
    const Match::Summary& summary = match.summaries[i];
    if (summary.variable == index) variable.summaries.push_back(i);
    const bool is_row_under_test = summary.variable == index && summary.kind == Match::Summary::Kind::last;
    if (is_row_under_test || !std::ranges::contains(read, summary.column)) continue;
    variable.reads_history = true;
    if (!std::ranges::contains(layout.deciding, i)) layout.deciding.push_back(i);
  }
  if (variable.reads_history) return variable;

  variable.condition.expr = rewrite(variable.condition.expr, [&](const ExprPtr& expr) -> ExprPtr {
    if (expr->kind != Expr::Kind::column) return nullptr;
    const auto summary = std::ranges::find(layout.summary_ids, expr->column) - layout.summary_ids.begin();
    return column(static_cast<ColumnId>(layout.arguments[summary]));
  });
  return variable;
}

}  // namespace

Exchange make_exchange(const Match& match, const OperatorContext& context) {
  const auto layout = std::make_shared<MatchLayout>(match, context, Automaton(match.pattern));
  std::vector<Formula> values;
  for (const Match::Summary& summary : match.summaries) {
    layout->arguments.push_back(take(values, summary.argument));
    layout->summary_ids.push_back(summary.column);
  }
  layout->argument_count = values.size();
  for (const Definition& key : match.partition) {
    layout->partition.push_back(take(values, key.formula));
    layout->results.push_back(key.column);
  }
  for (size_t i = 0; i < match.variables.size(); ++i) layout->variables.push_back(lay_out_variable(*layout, i));
  layout->results.append_range(layout->summary_ids);
  layout->classifies = std::ranges::contains(context.node.live, match.classifier);
  if (layout->classifies) layout->results.push_back(match.classifier);

  Exchange exchange{.width = values.size(), .partition_by = layout->partition, .results = layout->results};
  exchange.intakes.push_back({context.node.inputs.front(), std::move(values)});
  exchange.make_operator = [layout] { return make_match_operator(layout); };
  return exchange;
}

}  // namespace penstock
