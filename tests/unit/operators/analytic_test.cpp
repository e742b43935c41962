#include <gtest/gtest.h>

#include <algorithm>

#include "operators/aggregate_model.h"

namespace penstock::harness {
namespace {

using Call = Analytic::Call;

Rig rig_for(Analytic analytic) {
  Rig rig;
  std::vector<ColumnId> live = {id};
  for (Call& call : analytic.calls) call.column = live.emplace_back(rig.add_column());
  rig.set_node(analytic, live);
  return rig;
}

// The last of `partition` is the current row.
Value model_value(const Call& call, Events partition) {
  const Event current = partition.back();
  const auto fails_when = [&](const Event& event) {
    return call.when.expr && (event.values[other].is_null() || event.values[other].as_integer() == 0);
  };
  if (call.kind == Call::Kind::lag || call.kind == Call::Kind::is_first) partition.pop_back();
  std::erase_if(partition, fails_when);
  if (call.kind == Call::Kind::is_first) {
    const bool taken =
        !partition.empty() && (partition.back().time - 1) / call.duration == (current.time - 1) / call.duration;
    return Value::integer(taken || fails_when(current) ? 0 : 1);
  }
  std::erase_if(partition, [&](const Event& event) { return current.time - event.time >= call.duration; });
  if (call.kind == Call::Kind::trailing) return model_result(call.aggregate, partition);
  if (partition.size() >= call.count)
    return partition[partition.size() - call.count].values[call.argument.expr->column];
  return call.fallback.expr ? current.values[id] : Value();
}

TEST(Analytic, AgreesWithTheModel) {
  for_seeds(40, [](Random& random) {
    Analytic analytic{
        .calls = {{.kind = Call::Kind::lag, .argument = formula(key)},
                  {.kind = Call::Kind::lag, .argument = formula(number), .fallback = formula(id), .count = 3},
                  {.kind = Call::Kind::last, .argument = formula(key), .fallback = formula(id)},
                  {.kind = Call::Kind::is_first}}};
    for (const AggregateCall& call : sample_calls(true)) {
      analytic.calls.push_back({.kind = Call::Kind::trailing, .aggregate = call});
    }
    for (Call& call : analytic.calls) {
      call.duration = random.between(1, 20) * one_second;
      if (random.one_in(2)) call.when = formula(other);
    }
    if (!random.one_in(3)) analytic.partition = {formula(key)};

    const Events events = random_events(random, random.between(1, 80));
    Events seen;
    Events expected;
    for (const Event& event : in_time_order(events)) {
      seen.push_back(event);
      Events partition = seen;
      std::erase_if(partition, [&](const Event& earlier) {
        return !analytic.partition.empty() && !same_group(earlier.values[key], event.values[key]);
      });
      Event& row = expected.emplace_back(event.time, event.position, std::vector{event.values[id]});
      for (const Call& call : analytic.calls) row.values.push_back(model_value(call, partition));
    }
    rig_for(analytic).expect({events}, expected);
  });
}

TEST(Analytic, ATrailingSumThatOverflowsRejectsItsRow) {
  const AggregateCall sum{.kind = AggregateCall::Kind::sum, .argument = formula(number)};
  const Rig rig = rig_for({.calls = {{.kind = Call::Kind::trailing, .duration = one_second, .aggregate = sum}}});
  const Value most = Value::integer(INT64_MAX);
  rig.expect({{{origin, 0, {{}, {}, most, {}}}, {origin, 1, {{}, {}, most, {}}}}}, {{origin, 0, {{}, most}}}, 1);
}

// The indexes that a detector flags in noise of deviation about 1, to which `signal` is added.
std::vector<int64_t> flagged(Call call, Random& random, const std::function<double(int64_t)>& signal) {
  call.argument = formula(number);
  call.duration = one_hour;
  call.count = 100;
  Events events;
  for (int64_t i = 0; i < 500; ++i) {
    double value = signal(i);
    for (int term = 0; term < 3; ++term) value += static_cast<double>(random.between(-1000, 1000)) / 1000;
    events.push_back(
        {origin + i * one_second, static_cast<Position>(i), {{}, {}, Value::real(value), Value::integer(i)}});
  }
  const Rig rig = rig_for({.calls = {call}});
  const Events rows = rig.run({events}, 2).rows;
  rig.expect({events}, rows);
  std::vector<int64_t> indexes;
  for (const Event& row : rows) {
    if (field_of(row.values[1], "IsAnomaly").as_integer() == 1) indexes.push_back(row.values[0].as_integer());
  }
  return indexes;
}

TEST(SpikeAndDip, FlagsWhatItsModeAsksForAndLittleElse) {
  for_seeds(6, [](Random& random) {
    const bool spikes = random.one_in(2);
    const bool dips = !spikes || random.one_in(2);
    const std::vector<int64_t> found =
        flagged({.kind = Call::Kind::spike_and_dip, .confidence = 99, .spikes = spikes, .dips = dips}, random,
                [](int64_t i) { return i == 200 ? 1000 : (i == 220 ? -9 : 0); });
    EXPECT_EQ(std::ranges::contains(found, 200), spikes);
    EXPECT_EQ(std::ranges::contains(found, 220), dips);
    EXPECT_LE(found.size(), 15U);
  });
}

TEST(ChangePoint, FlagsANewLevelOnceButNotASpike) {
  for_seeds(6, [](Random& random) {
    const double step = random.one_in(2) ? 6 : -6;
    const std::vector<int64_t> found = flagged({.kind = Call::Kind::change_point, .confidence = 99}, random,
                                               [&](int64_t i) { return i == 150 ? 1000 : (i >= 300 ? step : 0); });
    ASSERT_EQ(found.size(), 1U) << testing::PrintToString(found);
    EXPECT_GE(found[0], 300);
    EXPECT_LE(found[0], 315);
  });
}

TEST(TimePolicy, AgreesWithTheModel) {
  for_seeds(100, [](Random& random) {
    TimePolicy policy{.tolerances = {random.between(0, 30) * one_second}, .row = {{id, "id"}}};
    TimeTolerances& tolerances = policy.tolerances;
    tolerances.action = static_cast<LateAction>(random.between(0, 2));
    if (random.one_in(2)) tolerances.late_arrival = random.between(0, 30) * one_second;
    if (!random.one_in(3)) policy.arrival = formula(number);
    if (random.one_in(2)) policy.substreams = {formula(other)};
    Rig rig;
    rig.set_node(policy, {id});

    Events events = random_events(random, 60);
    Events expected;
    size_t rejections = 0;
    std::array<Time, 3> newest{};
    for (Event& event : events) {
      const Time arrival =
          event.time + (random.one_in(8) ? random.between(-302, -298) : random.between(0, 40)) * one_second;
      event.values[number] = Value::time(arrival);
      const Value substream = policy.substreams.empty() ? Value::integer(0) : event.values[other];
      if (substream.is_null() || (policy.arrival.expr && event.time > arrival + 5 * one_minute)) {
        ++rejections;
        continue;
      }
      Time& latest = newest[substream.as_integer()];
      Time time = std::max(event.time, latest - tolerances.out_of_order);
      if (policy.arrival.expr && tolerances.late_arrival) time = std::max(time, arrival - *tolerances.late_arrival);
      if (time == event.time || tolerances.action == LateAction::adjust) {
        latest = std::max(latest, time);
        expected.push_back({time, event.position, {event.values[id]}});
      } else if (tolerances.action == LateAction::reject) {
        ++rejections;
      }
    }
    rig.expect({events}, expected, rejections);
  });
}

}  // namespace
}  // namespace penstock::harness
