#include "operators/aggregates/accumulator.h"

#include "operators/aggregates/collections.h"
#include "operators/aggregates/summaries.h"
#include "operators/intakes.h"

namespace penstock {
namespace {

using Kind = AggregateCall::Kind;

bool is_percentile(Kind kind) { return kind == Kind::percentile_continuous || kind == Kind::percentile_discrete; }

template <class Function>
std::unique_ptr<Accumulator> all_or_distinct(const BoundCall& bound, Function function) {
  return bound.call->distinct ? accumulate(bound, Distinct(function)) : accumulate(bound, function);
}

}  // namespace

const Formula& subject_of(const AggregateCall& call) {
  return is_percentile(call.kind) ? call.order.front().formula : call.argument;
}

BoundCall bind_call(const AggregateCall& call, std::vector<Formula>& values) {
  BoundCall bound{.call = &call};
  switch (call.kind) {
    case Kind::count_rows: break;
    case Kind::top_one:
    case Kind::collect_top:
      for (const SortKey& key : call.order) bound.order.push_back(take(values, key.formula));
      [[fallthrough]];
    case Kind::count:
    case Kind::min:
    case Kind::max:
    case Kind::collect: bound.argument = take(values, call.argument); break;
    default: bound.argument = take(values, converted("$number", subject_of(call)));
  }
  return bound;
}

std::unique_ptr<Accumulator> make_accumulator(const BoundCall& bound) {
  switch (bound.call->kind) {
    case Kind::count_rows: return accumulate(bound, CountRows());
    case Kind::count: return all_or_distinct(bound, Count());
    case Kind::sum: return all_or_distinct(bound, Sum());
    case Kind::average: return all_or_distinct(bound, Average());
    case Kind::min: return accumulate(bound, Extreme{.greatest = false});
    case Kind::max: return accumulate(bound, Extreme{.greatest = true});
    case Kind::variance: return all_or_distinct(bound, Spread{.of_sample = true});
    case Kind::variance_population: return all_or_distinct(bound, Spread{});
    case Kind::deviation: return all_or_distinct(bound, Spread{.of_sample = true, .takes_root = true});
    case Kind::deviation_population: return all_or_distinct(bound, Spread{.takes_root = true});
    case Kind::collect: return accumulate(bound, Collect(bound.call->distinct));
    case Kind::top_one:
    case Kind::collect_top: return accumulate(bound, Top(bound));
    case Kind::percentile_continuous:
    case Kind::percentile_discrete: break;
  }
  return accumulate(bound, Percentile(*bound.call));
}

std::unique_ptr<Accumulator> make_latest_time_accumulator() { return accumulate({}, LatestTime()); }

}  // namespace penstock
