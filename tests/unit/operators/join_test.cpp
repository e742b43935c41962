#include <gtest/gtest.h>

#include <algorithm>

#include "data/compare.h"
#include "data/convert.h"
#include "operators/harness.h"

namespace penstock::harness {
namespace {

// What the tests join on: maybe equal keys, and a division that fails for some pairs.
struct Condition {
  std::optional<std::pair<ColumnId, ColumnId>> keys;

  static Condition draw(Random& random) {
    if (random.one_in(4)) return {};
    return {random.one_in(3) ? std::pair(other, number) : std::pair(key, key)};
  }
  std::vector<JoinKey> join_keys() const {
    if (!keys) return {};
    return {{formula(keys->first), formula(keys->second)}};
  }
  // Given each side's first column.
  Formula over(ColumnId left, ColumnId right) const {
    std::vector<ExprPtr> parts = {
        call(">=", {call("/", {column(left + other), column(right + number)}), constant(Value::integer(0))})};
    if (keys) parts.push_back(call("=", {column(left + keys->first), column(right + keys->second)}));
    return formula(all_of(parts));
  }

  enum class Verdict : uint8_t { no, yes, fails };
  Verdict judge(const Event& left, const Event& right) const {
    if (keys) {
      const Value a = left.values[keys->first];
      const Value b = right.values[keys->second];
      if (a.is_null() || b.is_null() || !equal(a, b)) return Verdict::no;
    }
    const Value dividend = left.values[other];
    const Value divisor = to_number(right.values[number]);
    if (dividend.is_null() || divisor.is_null()) return Verdict::no;
    if (as_double(divisor) == 0) return Verdict::fails;
    const double quotient = as_double(dividend) / as_double(divisor);
    return (divisor.type() == Type::integer ? quotient > -1 : quotient >= 0) ? Verdict::yes : Verdict::no;
  }
};

std::vector<Alias> add_aliases(Rig& rig) {
  return {{rig.add_column(), key}, {rig.add_column(), other}, {rig.add_column(), number}, {rig.add_column(), id}};
}

struct Model {
  Events rows;
  size_t rejections = 0;

  // Adds a row for each right event that fits, and for none if the join is outer and none does.
  void join(const Event& left, const Events& rights, const Condition& condition, bool outer,
            const std::function<Event(const Event*)>& make_row) {
    const size_t before = rows.size() + rejections;
    for (const Event& right : rights) {
      const Condition::Verdict verdict = condition.judge(left, right);
      if (verdict == Condition::Verdict::yes) rows.push_back(make_row(&right));
      if (verdict == Condition::Verdict::fails) ++rejections;
    }
    if (outer && rows.size() + rejections == before) rows.push_back(make_row(nullptr));
  }
};

void check_stream_join(Random& random, size_t count, std::optional<StreamJoin::Range> range) {
  Rig rig;
  const Condition condition = Condition::draw(random);
  const bool self = random.one_in(2);
  StreamJoin join{add_aliases(rig), add_aliases(rig), rig.add_column(), rig.add_column(), condition.join_keys()};
  join.condition = condition.over(join.left[0].column, join.right[0].column);
  join.range = range;
  join.outer = random.one_in(2);
  rig.set_node(join,
               {join.left[id].column, join.right[id].column, join.right[key].column, join.left_time, join.right_time},
               {0, self ? 0U : 1U});

  const Events lefts = random_events(random, count);
  const Events rights = self ? lefts : random_events(random, count, 1'000'000);
  Model model;
  for (const Event& left : lefts) {
    Events near;
    std::ranges::copy_if(rights, std::back_inserter(near), [&](const Event& right) {
      return !range || (right.time - left.time >= range->low && right.time - left.time <= range->high);
    });
    model.join(left, near, condition, join.outer, [&](const Event* right) -> Event {
      if (right == nullptr) {
        return {left.time + (range ? std::max<Duration>(range->high, 0) : 0),
                left.position,
                {left.values[id], Value(), Value(), Value::time(left.time), Value()}};
      }
      const Event& later =
          std::pair(left.time, left.position) < std::pair(right->time, right->position) ? *right : left;
      return {
          later.time,
          later.position,
          {left.values[id], right->values[id], right->values[key], Value::time(left.time), Value::time(right->time)}};
    });
  }
  rig.expect({lefts, rights}, model.rows, model.rejections);
}

TEST(StreamJoin, AgreesWithTheModel) {
  for_seeds(200, [](Random& random) {
    const Duration low = random.between(-8, 5) * one_second;
    check_stream_join(random, random.between(0, 60), {{low, low + random.between(-1, 9) * one_second}});
  });
}

TEST(StreamJoin, WithNoRangeAgreesWithTheModel) {
  for_seeds(20, [](Random& random) { check_stream_join(random, random.between(0, 40), std::nullopt); });
}

TEST(StreamJoin, AgreesWithTheModelAsItsIndexGrows) {
  for_seeds(4, [](Random& random) { check_stream_join(random, 700, {{20 * one_second, 21 * one_second}}); });
}

// Each row is younger than the range for the whole input, so this takes hours unless such rows go unvisited.
TEST(StreamJoin, AHotKeyCostsNothingOutsideItsRange) {
  Rig rig;
  const StreamJoin join{.left_time = rig.add_column(),
                        .right_time = rig.add_column(),
                        .keys = {{formula(key), formula(key)}},
                        .range = {{one_hour, one_hour}}};
  rig.set_node(join, {join.left_time}, {0, 0});
  Events events;
  for (Position i = 0; i < 200'000; ++i) events.push_back({origin + static_cast<Time>(i), i, {Value::integer(1)}});
  events.push_back({origin + one_hour + 7, 200'000, {Value::integer(1)}});
  const Events rows = rig.run({events}, 2).rows;
  ASSERT_EQ(rows.size(), 1U);
  EXPECT_EQ(rows[0].values[0].as_time(), origin + 7);
}

TEST(ReferenceJoin, AgreesWithTheModelAndKeepsOrder) {
  for_seeds(60, [](Random& random) {
    Rig rig;
    const Condition condition = Condition::draw(random);
    ReferenceJoin join{.table = add_aliases(rig), .keys = condition.join_keys(), .outer = random.one_in(2)};
    join.condition = condition.over(0, join.table[0].column);
    rig.set_node(join, {id, join.table[id].column, join.table[key].column}, {0, 1});

    const Events events = random_events(random, 40);
    const Events table = random_events(random, random.between(0, 30));
    Model model;
    for (const Event& event : events) {
      model.join(event, table, condition, join.outer, [&](const Event* found) -> Event {
        if (found == nullptr) return {event.time, event.position, {event.values[id], Value(), Value()}};
        return {event.time, event.position, {event.values[id], found->values[id], found->values[key]}};
      });
    }
    rig.expect({events, table}, model.rows, model.rejections);
  });
}

TEST(Unnest, ExpandsInOrderAndRejectsOtherTypes) {
  const Value one = Value::integer(1);
  const Value array = array_of({text("x"), Value()});
  const Value record = record_of({{"name", one}});
  const Events events = {{origin, 0, {array}},
                         {origin, 1, {array_of({})}},
                         {origin, 2, {Value()}},
                         {origin, 3, {record}},
                         {origin, 4, {one}}};
  const auto check = [&](Type expected, bool outer, const Events& rows, size_t rejections) {
    Rig rig;
    const Unnest unnest{formula(key), expected, outer, rig.add_column(), rig.add_column()};
    rig.set_node(unnest, {key, unnest.key, unnest.value});
    rig.expect({events}, rows, rejections);
  };
  Events elements = {{origin, 0, {array, Value::integer(0), text("x")}}, {origin, 0, {array, one, Value()}}};
  check(Type::array, false, elements, 2);
  elements.push_back({origin, 1, {array_of({}), Value(), Value()}});
  elements.push_back({origin, 2, {Value(), Value(), Value()}});
  check(Type::array, true, elements, 2);
  check(Type::record, false, {{origin, 3, {record, text("name"), one}}}, 3);
}

}  // namespace
}  // namespace penstock::harness
