#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "data/compare.h"
#include "operators/harness.h"

namespace penstock::harness {
namespace {

using Pattern = Match::Pattern;
using Summary = Match::Summary;

Pattern variable(size_t index) { return {.kind = Pattern::Kind::variable, .variable = index}; }
Pattern sequence(std::vector<Pattern> parts) { return {.kind = Pattern::Kind::sequence, .parts = std::move(parts)}; }
Pattern repeat(Pattern part, uint32_t min, std::optional<uint32_t> max = {}) {
  return {.kind = Pattern::Kind::repeat, .parts = {std::move(part)}, .min = min, .max = max};
}

// What is repeated always takes a row, so that backtracking ends.
Pattern random_pattern(Random& random, int depth, bool may_be_empty) {
  switch (depth == 0 ? 0 : random.between(0, 4)) {
    case 0: return random.one_in(6) ? Pattern() : variable(random.between(0, 2));
    case 1: {
      Pattern either =
          sequence({random_pattern(random, depth - 1, may_be_empty), random_pattern(random, depth - 1, may_be_empty)});
      either.kind = Pattern::Kind::either;
      return either;
    }
    case 2: return sequence({random_pattern(random, depth - 1, true), random_pattern(random, depth - 1, may_be_empty)});
    default: {
      const auto min = static_cast<uint32_t>(random.between(may_be_empty ? 0 : 1, 2));
      const auto max = static_cast<uint32_t>(min + random.between(0, 2));
      return repeat(random_pattern(random, depth - 1, false), min,
                    random.one_in(2) ? std::optional(max) : std::nullopt);
    }
  }
}

// A is other > 0; B is an `other` of at least A's first; C is any row. The measures are A's first id, B's last id, B's
// greatest number, and the classifier.
class Query {
 public:
  Query(Pattern pattern, Duration duration, bool partitioned)
      : match_{.duration = duration, .pattern = std::move(pattern)} {
    const auto summary = [&](size_t of, Summary::Kind kind, ColumnId argument) {
      return match_.summaries.emplace_back(rig.add_column(), of, kind, formula(argument)).column;
    };
    const ExprPtr is_a = call(">", {column(summary(0, Summary::Kind::last, other)), constant(Value::integer(0))});
    const ExprPtr is_b =
        call(">=", {column(summary(1, Summary::Kind::last, other)), column(summary(0, Summary::Kind::first, other))});
    match_.variables = {{"A", formula(is_a)}, {"B", formula(is_b)}, {"C"}};
    match_.classifier = rig.add_column();
    if (partitioned) match_.partition = {{rig.add_column(), formula(key)}};
    const std::vector<ColumnId> live = {summary(0, Summary::Kind::first, id), summary(1, Summary::Kind::last, id),
                                        summary(1, Summary::Kind::max, number), match_.classifier};
    rig.set_node(match_, live);
  }

  // Backtracks from each row, and keeps the first way found to reach each later one.
  Events model(const Events& input) {
    const Events events = in_time_order(input);
    Events rows;
    for (auto first = events.begin(); first != events.end(); ++first) {
      ahead_.clear();
      std::copy_if(first, events.end(), std::back_inserter(ahead_), [&](const Event& event) {
        return event.time - first->time <= match_.duration &&
               (match_.partition.empty() || same_group(event.values[key], first->values[key]));
      });
      std::set<size_t> lengths = {0};
      walk(match_.pattern, [&] {
        if (lengths.insert(bound_.size()).second) rows.push_back(measures());
      });
    }
    return rows;
  }

  Rig rig;

 private:
  static constexpr size_t unnamed = 3;
  using Then = std::function<void()>;

  void walk(const Pattern& pattern, const Then& then, size_t done = 0) {
    const auto and_more = [&] { walk(pattern, then, done + 1); };
    switch (pattern.kind) {
      case Pattern::Kind::variable: return take(pattern.variable, then);
      case Pattern::Kind::any_row: return take(unnamed, then);
      case Pattern::Kind::sequence: return done == pattern.parts.size() ? then() : walk(pattern.parts[done], and_more);
      case Pattern::Kind::either:
        for (const Pattern& part : pattern.parts) walk(part, then);
        return;
      case Pattern::Kind::repeat:
        if (!pattern.max || done < *pattern.max) walk(pattern.parts[0], and_more);
        if (done >= pattern.min) then();
    }
  }

  void take(size_t as, const Then& then) {
    if (bound_.size() == ahead_.size()) return;
    const Value value = ahead_[bound_.size()].values[other];
    const Value least = as == 0 ? Value::integer(1) : first_of_a(other);
    if (as <= 1 && (value.is_null() || least.is_null() || value.as_integer() < least.as_integer())) return;
    bound_.push_back(as);
    then();
    bound_.pop_back();
  }

  Value first_of_a(ColumnId field) const {
    const auto first = std::ranges::find(bound_, 0U);
    return first == bound_.end() ? Value() : ahead_[first - bound_.begin()].values[field];
  }

  Event measures() const {
    Value last_id;
    Value greatest;
    std::vector<Value> names;
    for (size_t i = 0; i < bound_.size(); ++i) {
      names.push_back(bound_[i] == unnamed ? Value() : text(match_.variables[bound_[i]].name));
      if (bound_[i] != 1) continue;
      last_id = ahead_[i].values[id];
      if (sort_order(ahead_[i].values[number], greatest) > 0) greatest = ahead_[i].values[number];
    }
    const Event& last = ahead_[bound_.size() - 1];
    return {last.time, last.position, {first_of_a(id), last_id, greatest, array_of(names)}};
  }

  Match match_;
  Events ahead_;
  std::vector<size_t> bound_;  // The variable of each row taken so far.
};

Events steady_events(int64_t count, Duration gap) {
  Events events;
  for (int64_t i = 0; i < count; ++i) {
    events.push_back({origin + i * gap, static_cast<Position>(i), {{}, Value::integer(1), {}, Value::integer(i)}});
  }
  return events;
}

TEST(Match, AgreesWithBacktracking) {
  for_seeds(200, [](Random& random) {
    Query query(random_pattern(random, 3, true), random.between(1, 7) * one_second, random.one_in(2));
    Events events = random_events(random, 30);
    for (Event& event : events) event.time = origin + static_cast<Time>(event.position * 7 % 30) * one_second;
    query.rig.expect({events}, query.model(events));
  });
}

TEST(Match, AnAmbiguousPatternDoesNotBlowUp) {
  const Query query(sequence({repeat(sequence({repeat(variable(2), 0), repeat(Pattern(), 0)}), 0), variable(1)}),
                    one_hour, false);
  EXPECT_TRUE(query.rig.run({steady_events(100, one_second)}, 2).rows.empty());
}

TEST(Match, TooManyPartialMatchesFailTheRun) {
  const Query query(sequence({repeat(Pattern(), 0), repeat(variable(0), 1), repeat(Pattern(), 1000, 1000)}), one_hour,
                    false);
  EXPECT_THROW(query.rig.run({steady_events(200, one_second)}, 2), Error);
}

TEST(Match, AHugePatternIsRefused) {
  const Query query(repeat(repeat(variable(0), 100'000, 100'000), 100'000, 100'000), one_hour, false);
  EXPECT_THROW(query.rig.run({{}}, 0), Error);
}

TEST(Match, ARowWhoseConditionFailsIsRejectedAndSkipped) {
  const Query query(sequence({variable(0), variable(1)}), one_hour, false);
  Events events = steady_events(3, one_second);
  events[1].values[other] = text("n/a");
  const Event match{events[2].time, 2, {Value::integer(0), Value::integer(2), {}, array_of({text("A"), text("B")})}};
  query.rig.expect({events}, {match}, 1);
}

}  // namespace
}  // namespace penstock::harness
