#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "operators/aggregate_model.h"

namespace penstock::harness {
namespace {

using Kind = Window::Kind;

std::vector<Events> grouped(const Events& events, const std::vector<ColumnId>& keys) {
  std::vector<Events> groups;
  for (const Event& event : events) {
    const auto group = std::ranges::find_if(groups, [&](const Events& known) {
      return std::ranges::all_of(keys, [&](ColumnId by) { return same_group(known[0].values[by], event.values[by]); });
    });
    (group != groups.end() ? *group : groups.emplace_back()).push_back(event);
  }
  return groups;
}

Events within(Events events, Time start, Time end) {
  std::erase_if(events, [&](const Event& event) { return event.time <= start || event.time > end; });
  return events;
}

class Query {
 public:
  Query(Window window, std::vector<ColumnId> keys, const std::vector<AggregateCall>& calls)
      : node_{.window = std::move(window)}, keys_(std::move(keys)) {
    std::vector<ColumnId> live;
    for (const ColumnId by : keys_) node_.keys.push_back({live.emplace_back(rig.add_column()), formula(by)});
    for (const AggregateCall& call : calls) node_.results.push_back({live.emplace_back(rig.add_column()), call});
    rig.set_node(node_, live);
  }

  Events model(const Events& input) const {
    const Window& window = node_.window;
    const Events events = in_time_order(input);
    Events rows;
    if (window.kind == Kind::session) {
      std::vector<ColumnId> session_keys;
      session_keys.reserve(window.session_keys.size());
      for (const Formula& by : window.session_keys) session_keys.push_back(by.expr->column);
      for (const Events& partition : grouped(events, session_keys)) add_sessions(rows, partition);
      return rows;
    }
    for (const Events& group : grouped(events, keys_)) {
      if (window.kind == Kind::whole_input) {
        add_row(rows, group, group.back().time);
        continue;
      }
      const Duration size = window.kind == Kind::snapshot ? 1 : window.size;
      for (const Time end : ends(group)) add_row(rows, within(group, end - size, end), end);
    }
    return rows;
  }

  Rig rig;

 private:
  std::set<Time> ends(const Events& group) const {
    const Window& window = node_.window;
    std::set<Time> found;
    for (const Event& event : group) {
      if (window.kind != Kind::hopping) {
        found.insert({event.time, event.time + window.size});
        continue;
      }
      for (Time end = event.time; end < event.time + window.size; end += one_second) {
        if ((end - window.offset) % window.hop == 0) found.insert(end);
      }
    }
    return found;
  }

  void add_sessions(Events& rows, const Events& partition) const {
    const Window& window = node_.window;
    for (auto next = partition.begin(); next != partition.end();) {
      Time forced_end = next->time + window.size;
      while (forced_end % window.size != 0) forced_end += one_second;
      Events session;
      Time end = next->time;
      for (; next != partition.end() && next->time <= end; ++next) {
        session.push_back(*next);
        end = std::min(next->time + window.timeout, forced_end);
      }
      for (const Events& group : grouped(session, keys_)) add_row(rows, group, end);
    }
  }

  void add_row(Events& rows, const Events& group, Time end) const {
    if (group.empty()) return;
    Event& row = rows.emplace_back(end, group[0].position);
    for (const ColumnId by : keys_) row.values.push_back(group[0].values[by]);
    for (const Aggregate::Result& result : node_.results) row.values.push_back(model_result(result.call, group));
  }

  Aggregate node_;
  std::vector<ColumnId> keys_;
};

void check_windows(const std::function<Window(Random&)>& make_window) {
  for_seeds(40, [&](Random& random) {
    const std::array<std::vector<ColumnId>, 3> keys = {{{}, {key}, {other, key}}};
    const Query query(make_window(random), keys[random.between(0, 2)], sample_calls(random.one_in(3)));
    const Events events = random_events(random, random.between(1, 80));
    query.rig.expect({events}, query.model(events));
  });
}

Duration seconds(Random& random, int64_t low, int64_t high) { return random.between(low, high) * one_second; }
Window tumbling(Duration size) { return {.kind = Kind::hopping, .size = size, .hop = size}; }
Event numbered(Time time, Position position, Value value) {
  return {time, position, {Value(), Value(), value, Value()}};
}
Event counted(Time time, Position position, int64_t count) { return {time, position, {Value::integer(count)}}; }
Time at(std::string_view time) { return *parse_time(time); }

const std::vector<AggregateCall> count_rows = {{.kind = AggregateCall::Kind::count_rows}};
const std::vector<AggregateCall> sum = {{.kind = AggregateCall::Kind::sum, .argument = formula(number)}};

TEST(Windows, WholeInputAgreesWithTheModel) {
  check_windows([](Random& /*random*/) { return Window{.kind = Kind::whole_input}; });
}

TEST(Windows, SnapshotAgreesWithTheModel) {
  check_windows([](Random& /*random*/) { return Window{.kind = Kind::snapshot}; });
}

TEST(Windows, TumblingAgreesWithTheModel) {
  check_windows([](Random& random) {
    Window window = tumbling(seconds(random, 1, 20));
    window.offset = seconds(random, -3, 3);
    return window;
  });
}

TEST(Windows, HoppingAgreesWithTheModel) {
  check_windows([](Random& random) {
    return Window{Kind::hopping, seconds(random, 1, 25), seconds(random, 1, 7), seconds(random, -3, 3)};
  });
}

TEST(Windows, SlidingAgreesWithTheModel) {
  check_windows([](Random& random) { return Window{Kind::sliding, seconds(random, 1, 25)}; });
}

TEST(Windows, SessionAgreesWithTheModel) {
  check_windows([](Random& random) {
    Window window{.kind = Kind::session, .size = seconds(random, 5, 20), .timeout = seconds(random, 1, 6)};
    if (!random.one_in(3)) window.session_keys = {formula(random.one_in(2) ? key : other)};
    return window;
  });
}

TEST(Windows, DaysFollowTheZone) {
  Window days = tumbling(one_day);
  days.zone = "Europe/Berlin";
  const Events events = {numbered(at("2024-03-30T23:30Z"), 0, {}), numbered(at("2024-03-31T21:30Z"), 1, {}),
                         numbered(at("2024-03-31T22:30Z"), 2, {}), numbered(at("2024-03-30T23:00Z"), 3, {})};
  Query(days, {}, count_rows)
      .rig.expect({events}, {counted(at("2024-03-30T23:00Z"), 3, 1), counted(at("2024-03-31T22:00Z"), 0, 2),
                             counted(at("2024-04-01T22:00Z"), 2, 1)});
  days.size = 2 * one_day;
  Query(days, {}, count_rows)
      .rig.expect({events}, {counted(at("2024-03-30T23:00Z"), 3, 1), counted(at("2024-03-31T22:00Z"), 3, 3),
                             counted(at("2024-04-01T22:00Z"), 0, 3), counted(at("2024-04-02T22:00Z"), 2, 1)});
}

TEST(Windows, ADayEndsWhenASkippedMidnightWouldHaveCome) {
  Window days = tumbling(one_day);
  days.zone = "America/Sao_Paulo";
  Query(days, {}, count_rows)
      .rig.expect({{numbered(at("2017-10-15T02:59Z"), 0, {}), numbered(at("2017-10-15T03:01Z"), 1, {})}},
                  {counted(at("2017-10-15T03:00Z"), 0, 1), counted(at("2017-10-16T02:00Z"), 1, 1)});
}

TEST(Windows, NoTimeIsSpentOnEmptyOnes) {
  const Query query({Kind::hopping, 2 * one_microsecond, one_microsecond}, {}, count_rows);
  const Time far = origin + 1'000'000 * one_day;
  query.rig.expect({{numbered(origin, 0, {}), numbered(far, 1, {})}},
                   {counted(origin, 0, 1), counted(origin + one_microsecond, 0, 1), counted(far, 1, 1),
                    counted(far + one_microsecond, 1, 1)});
}

TEST(Aggregates, NoInputGivesOneRowOnlyWithoutKeys) {
  Query({}, {}, count_rows).rig.expect({{}}, {counted(origin, 0, 0)});
  Query({}, {key}, count_rows).rig.expect({{}}, {});
}

TEST(Aggregates, ABadValueRejectsOnlyItsRow) {
  const Events events = {numbered(origin, 0, Value::integer(1)), numbered(origin, 1, text("hi")),
                         numbered(origin, 2, Value::integer(2))};
  Query({}, {}, sum).rig.expect({events}, {counted(origin, 0, 3)}, 1);
}

TEST(Aggregates, IntegerSumsAreExactAndOnlyTheResultMustFit) {
  const Value most = Value::integer(INT64_MAX);
  const Time later = origin + one_second;
  const Events events = {numbered(origin, 0, most), numbered(origin, 1, most),
                         numbered(origin, 2, Value::integer(-INT64_MAX)), numbered(later, 3, most),
                         numbered(later, 4, Value::integer(1))};
  Query(tumbling(one_second), {}, sum).rig.expect({events}, {counted(origin, 0, INT64_MAX)}, 1);
}

TEST(Aggregates, RowsOfOneRecordGiveOneAnswer) {
  for_seeds(20, [](Random& random) {
    Events events = random_events(random, 60);
    for (Event& event : events) event = {origin + event.time / one_second % 3 * one_second, 0, event.values};
    const Query query({Kind::hopping, 2 * one_second, one_second}, {key}, sample_calls(false));
    query.rig.expect({events}, query.rig.run({events}, 4).rows);
  });
}

TEST(Aggregates, TheCombinerStepsAsideWithoutLosingRows) {
  constexpr int64_t keys = 90'000;
  Events events;
  for (int64_t i = 0; i < 2 * keys; ++i) {
    events.push_back(
        {origin, static_cast<Position>(i), {Value::integer(i % keys), Value(), Value::integer(i), Value()}});
  }
  const Query query({}, {key}, sum);
  const Events rows = query.rig.run({events}, 2).rows;
  ASSERT_EQ(std::ssize(rows), keys);
  for (const Event& row : rows) ASSERT_EQ(row.values[1].as_integer(), 2 * row.values[0].as_integer() + keys);
}

}  // namespace
}  // namespace penstock::harness
