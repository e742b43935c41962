// The nodes that are nothing but an exchange.

#include <algorithm>

#include "operators/formulas.h"
#include "operators/operators.h"

namespace penstock {
namespace {

Exchange pass_through(Exchange::Order order, const OperatorContext& context) {
  const Node& node = context.node;
  return {.intakes = {{node.inputs.front(), column_formulas(node.live, context.plan)}},
          .width = node.live.size(),
          .order = order,
          .results = node.live};
}

}  // namespace

Exchange make_exchange(const Sort& sort, const OperatorContext& context) {
  Exchange exchange = pass_through(Exchange::Order::keys, context);
  std::vector<Formula>& values = exchange.intakes.front().values;
  for (const SortKey& key : sort.keys) {
    exchange.sort_keys.push_back({values.size(), key.descending});
    values.push_back(key.formula);
  }
  return exchange;
}

Exchange make_exchange(const Limit& limit, const OperatorContext& context) {
  Exchange exchange = pass_through(Exchange::Order::arrival, context);
  exchange.limit = limit.count;
  return exchange;
}

Exchange make_exchange(const Union& merge, const OperatorContext& context) {
  Exchange exchange{.width = merge.columns.size()};
  for (const Union::Merged& merged : merge.columns) exchange.results.push_back(merged.column);
  for (size_t input = 0; input < context.node.inputs.size(); ++input) {
    std::vector<ColumnId> columns;
    columns.reserve(merge.columns.size());
    for (const Union::Merged& merged : merge.columns) columns.push_back(merged.from[input]);
    exchange.intakes.push_back({context.node.inputs[input], column_formulas(columns, context.plan)});
  }
  return exchange;
}

}  // namespace penstock
