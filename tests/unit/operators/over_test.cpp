#include <gtest/gtest.h>

#include <algorithm>

#include "data/compare.h"
#include "operators/aggregate_model.h"

namespace penstock::harness {
namespace {

using Kind = Over::Call::Kind;

Value model_value(const Over::Call& call, const Events& partition, size_t row) {
  const auto is_tied = [&](size_t a, size_t b) {
    return sort_order(partition[a].values[number], partition[b].values[number]) == 0;
  };
  int64_t rank = 1;
  for (size_t i = 0; i < row; ++i) rank += (call.kind == Kind::rank ? is_tied(i, row) : is_tied(i, i + 1)) ? 0 : 1;
  switch (call.kind) {
    case Kind::row_number: return Value::integer(static_cast<int64_t>(row) + 1);
    case Kind::rank:
    case Kind::dense_rank: return Value::integer(rank);
    case Kind::lag: return row >= call.offset ? partition[row - call.offset].values[id] : Value();
    case Kind::lead: return row + call.offset < partition.size() ? partition[row + call.offset].values[id] : Value();
    case Kind::aggregate: break;
  }
  const size_t first = row - std::min(row, call.preceding.value_or(row));
  const size_t end = std::min(partition.size(), row + 1 + call.following.value_or(partition.size()));
  return model_result(call.aggregate, in_time_order({partition.begin() + first, partition.begin() + end}));
}

std::vector<Over::Call> random_calls(Random& random) {
  std::vector<Over::Call> calls = {{.kind = Kind::row_number}, {.kind = Kind::rank}, {.kind = Kind::dense_rank}};
  if (random.one_in(3)) return calls;
  const auto rows = [&] { return static_cast<uint64_t>(random.between(0, 3)); };
  const auto reach = [&] { return random.one_in(2) ? std::optional(rows()) : std::nullopt; };
  for (const Kind kind : {Kind::lag, Kind::lead})
    calls.push_back({.kind = kind, .argument = formula(id), .offset = rows()});
  for (const AggregateCall& aggregate : sample_calls(false)) {
    calls.push_back({.kind = Kind::aggregate, .aggregate = aggregate, .preceding = reach(), .following = reach()});
  }
  return calls;
}

TEST(Over, AgreesWithTheModel) {
  for_seeds(40, [](Random& random) {
    Over over{{formula(other)}, {{formula(number)}}, random_calls(random)};
    Rig rig;
    std::vector<ColumnId> live = {id};
    for (Over::Call& call : over.calls) call.column = live.emplace_back(rig.add_column());
    rig.set_node(over, live);

    // Sorting is the runtime's part.
    Events events = random_events(random, 40);
    for (const ColumnId by : {number, other}) {
      std::ranges::stable_sort(
          events, [&](const Event& a, const Event& b) { return sort_order(a.values[by], b.values[by]) < 0; });
    }
    Events expected;
    for (auto start = events.begin(); start != events.end();) {
      const auto end = std::find_if(start, events.end(), [&](const Event& event) {
        return !same_group(event.values[other], start->values[other]);
      });
      const Events partition(std::exchange(start, end), end);
      for (size_t row = 0; row < partition.size(); ++row) {
        Event& result =
            expected.emplace_back(partition[row].time, partition[row].position, std::vector{partition[row].values[id]});
        for (const Over::Call& call : over.calls) result.values.push_back(model_value(call, partition, row));
      }
    }
    rig.expect({events}, expected);
  });
}

}  // namespace
}  // namespace penstock::harness
