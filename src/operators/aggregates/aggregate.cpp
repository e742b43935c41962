#include <algorithm>
#include <utility>

#include "operators/aggregates/group_table.h"
#include "operators/intakes.h"
#include "operators/operators.h"

namespace penstock {

Exchange make_exchange(const Aggregate& aggregate, const OperatorContext& context) {
  const auto aggregation = std::make_shared<Aggregation>(aggregate, context);
  Exchange exchange;
  std::vector<Formula> values;
  for (const Definition& key : aggregate.keys) {
    aggregation->keys.push_back(take(values, key.formula));
    aggregation->key_ids.push_back(key.column);
  }
  aggregation->session_keys = take(values, aggregate.window.session_keys);
  exchange.results = aggregation->key_ids;
  for (const Aggregate::Result& result : aggregate.results) {
    aggregation->calls.push_back(bind_call(result.call, values));
    exchange.results.push_back(result.column);
  }
  exchange.width = values.size();
  exchange.intakes.push_back({context.node.inputs.front(), std::move(values)});

  if (aggregate.window.kind == Window::Kind::session) {
    exchange.partition_by = aggregation->session_keys;
    exchange.make_operator = [aggregation] { return make_session_operator(aggregation); };
    return exchange;
  }
  exchange.partition_by = aggregation->keys;
  exchange.make_operator = [aggregation] { return make_window_operator(aggregation); };
  if (std::ranges::all_of(aggregate.results, is_commutative, &Aggregate::Result::call)) {
    aggregation->partial = exchange.width++;
    exchange.make_combiner = [aggregation] { return make_aggregate_combiner(aggregation); };
  }
  return exchange;
}

}  // namespace penstock
