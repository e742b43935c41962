#include "operators/aggregate_model.h"

#include <algorithm>
#include <cmath>

#include "data/compare.h"
#include "data/convert.h"

namespace penstock::harness {
namespace {

using Kind = AggregateCall::Kind;

Value value_in(const Event& event, const Formula& of) { return event.values[of.expr->column]; }

// Of equal numbers, the integer is the lesser.
bool is_less(Value a, Value b) { return sort_order(a, b) != 0 ? sort_order(a, b) < 0 : a.type() < b.type(); }

Value statistic(Kind kind, const std::vector<Value>& values, bool has_real) {
  const auto count = static_cast<double>(values.size());
  const bool of_sample = kind == Kind::variance || kind == Kind::deviation;
  if (count < (of_sample ? 2 : 1)) return {};
  double sum = 0;
  for (const Value value : values) sum += as_double(value);
  if (kind == Kind::sum) return has_real ? Value::real(sum) : Value::integer(static_cast<int64_t>(sum));
  if (kind == Kind::average) return Value::real(sum / count);
  double squares = 0;
  for (const Value value : values) squares += std::pow(as_double(value) - sum / count, 2);
  const double variance = squares / (of_sample ? count - 1 : count);
  return Value::real(kind == Kind::deviation || kind == Kind::deviation_population ? std::sqrt(variance) : variance);
}

Value percentile(const AggregateCall& call, std::vector<Value> values) {
  if (values.empty()) return {};
  std::ranges::sort(values, is_less);
  if (call.order[0].descending) std::ranges::reverse(values);
  const auto count = static_cast<double>(values.size());
  if (call.kind == Kind::percentile_discrete) {
    size_t taken = 1;
    while (static_cast<double>(taken) / count < call.fraction) ++taken;
    return values[taken - 1];
  }
  const double place = call.fraction * (count - 1);
  const double below = as_double(values[static_cast<size_t>(place)]);
  const double above = as_double(values[static_cast<size_t>(std::ceil(place))]);
  return Value::real(below + (above - below) * (place - std::floor(place)));
}

Value top(const AggregateCall& call, Events events) {
  std::erase_if(events, [&](const Event& event) { return value_in(event, call.argument).is_null(); });
  std::ranges::stable_sort(events, [&](const Event& a, const Event& b) {
    for (const auto& [by, descending] : call.order) {
      const std::weak_ordering order = sort_order(value_in(a, by), value_in(b, by));
      if (order != 0) return descending ? order > 0 : order < 0;
    }
    return false;
  });
  if (call.kind == Kind::top_one) return events.empty() ? Value() : value_in(events[0], call.argument);
  std::vector<Value> ranked;
  for (size_t i = 0; i < events.size() && i < call.top_count; ++i) {
    ranked.push_back(record_of(
        {{"rank", Value::integer(static_cast<int64_t>(i + 1))}, {"value", value_in(events[i], call.argument)}}));
  }
  return array_of(ranked);
}

}  // namespace

std::vector<AggregateCall> sample_calls(bool with_collect) {
  std::vector<AggregateCall> calls = {
      {.kind = Kind::count_rows},
      {.kind = Kind::top_one, .argument = formula(id), .order = {{formula(number), true}}},
      {.kind = Kind::collect_top,
       .argument = formula(key),
       .order = {{formula(other)}, {formula(number), true}},
       .top_count = 3},
      {.kind = Kind::percentile_continuous, .order = {{formula(number), true}}, .fraction = 0.25},
      {.kind = Kind::percentile_continuous, .order = {{formula(number)}}, .fraction = 1},
      {.kind = Kind::percentile_discrete, .order = {{formula(number)}}, .fraction = 0.6},
      {.kind = Kind::percentile_discrete, .order = {{formula(number), true}}, .fraction = 0},
      {.kind = Kind::count, .argument = formula(key), .distinct = true},
      {.kind = Kind::max, .argument = formula(key)},
  };
  for (const Kind kind : {Kind::count, Kind::sum, Kind::average, Kind::min, Kind::max, Kind::variance,
                          Kind::variance_population, Kind::deviation, Kind::deviation_population}) {
    calls.push_back({.kind = kind, .argument = formula(number)});
  }
  for (const Kind kind : {Kind::count, Kind::sum, Kind::average, Kind::deviation}) {
    calls.push_back({.kind = kind, .argument = formula(number), .distinct = true});
  }
  if (with_collect) {
    calls.push_back({.kind = Kind::collect, .argument = formula(number)});
    calls.push_back({.kind = Kind::collect, .argument = formula(key), .distinct = true});
  }
  return calls;
}

Value model_result(const AggregateCall& call, const Events& events) {
  if (call.kind == Kind::count_rows) return Value::integer(std::ssize(events));
  if (call.kind == Kind::top_one || call.kind == Kind::collect_top) return top(call, events);

  const bool is_percentile = !call.order.empty();
  const bool takes_any = std::ranges::contains(std::array{Kind::count, Kind::min, Kind::max, Kind::collect}, call.kind);
  std::vector<Value> values;
  bool has_real = false;
  for (const Event& event : events) {
    Value value = value_in(event, is_percentile ? call.order[0].formula : call.argument);
    if (!takes_any) value = to_number(value);
    has_real |= value.type() == Type::real;
    if (value.is_null()) continue;
    if (call.distinct && std::ranges::any_of(values, [&](Value seen) { return same_group(seen, value); })) continue;
    values.push_back(value);
  }
  switch (call.kind) {
    case Kind::count: return Value::integer(std::ssize(values));
    case Kind::min: return values.empty() ? Value() : std::ranges::min(values, is_less);
    case Kind::max: return values.empty() ? Value() : std::ranges::max(values, is_less);
    case Kind::collect: return array_of(values);
    default: return is_percentile ? percentile(call, values) : statistic(call.kind, values, has_real);
  }
}

}  // namespace penstock::harness
