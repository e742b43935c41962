#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "data/nested.h"
#include "operators/aggregates/accumulator.h"
#include "operators/aggregates/summaries.h"

// The aggregates that keep values. AccumulatorOf says what each provides.
namespace penstock {

// `Inner` over the different values. Unless it counts, those are numbers.
template <class Inner>
class Distinct {
 public:
  struct State {
    absl::flat_hash_map<std::string, int64_t> uses;  // By group key.
    int64_t reals = 0;                               // A group key does not tell 1.0 from 1.
    size_t key_bytes = 0;
  };
  using Total = State;

  explicit Distinct(Inner inner) : inner_(inner) {}

  void add(State& seen, Value value) {
    key_.clear();
    append_group_key(key_, value);
    use(seen, key_.view(), 1);
    seen.reals += value.type() == Type::real ? 1 : 0;
  }
  static void enter(Total& seen, const State& other) { include(seen, other, 1); }
  static void leave(Total& seen, const State& other) { include(seen, other, -1); }

  static void save(const State& seen, Buffer& out) {
    out.put(seen.reals);
    out.put(seen.uses.size());
    for (const auto& [key, uses] : seen.uses) pack_bytes(out, key);
  }
  static void restore(State& seen, Unpacker& saved) {
    seen.reals += saved.get<int64_t>();
    for (auto count = saved.get<size_t>(); count > 0; --count) use(seen, saved.bytes(), 1);
  }
  static size_t held(const State& seen) { return seen.uses.size() * 64 + seen.key_bytes; }

  Value result(const State& seen, Arena& arena) const {
    if constexpr (std::is_same_v<Inner, Count>) {
      return Inner::result(static_cast<int64_t>(seen.uses.size()), arena);
    } else {
      std::vector<Value> numbers;
      numbers.reserve(seen.uses.size());
      for (const auto& [key, uses] : seen.uses) numbers.push_back(Unpacker(key).value());
      std::ranges::sort(numbers, precedes);  // The table's order, which differs between runs, would show in rounding.
      typename Inner::State state;
      for (const Value number : numbers) Inner::add(state, number);
      const Value outcome = inner_.result(state, arena);
      if (seen.reals == 0 || outcome.type() == Type::real || outcome.is_null()) return outcome;
      Inner::add(state, Value::real(0));  // A sum of whole reals is a real.
      return inner_.result(state, arena);
    }
  }

 private:
  static void use(State& seen, std::string_view key, int64_t times) {
    const auto [place, is_new] = seen.uses.try_emplace(key, 0);
    if (is_new) seen.key_bytes += key.size();
    place->second += times;
    if (place->second > 0) return;
    seen.key_bytes -= key.size();
    seen.uses.erase(place);
  }
  static void include(Total& seen, const State& other, int64_t times) {
    for (const auto& [key, uses] : other.uses) use(seen, key, times);
    seen.reals += times * other.reals;
  }

  Inner inner_;
  Buffer key_;
};

// The values in the order of their rows.
class Collect {
 public:
  using State = Buffer;  // Packed.
  struct Total {
    Buffer items;
    size_t start = 0;
  };

  explicit Collect(bool distinct) : distinct_(distinct) {}

  static void add(State& items, Value value) { pack(items, value); }
  static void enter(Total& total, const State& items) { total.items.append(items.view()); }
  static void leave(Total& total, const State& items) {
    total.start += items.size();
    if (total.start > total.items.size() / 2) total = {Buffer(total.items.view().substr(total.start))};
  }
  static void save(const State& items, Buffer& out) {
    out.put(items.size());
    out.append(items.view());
  }
  static void restore(State& items, Unpacker& saved) {
    const auto size = saved.get<size_t>();
    for (const char* end = saved.position() + size; saved.position() < end;) add(items, saved.value());
  }
  static size_t held(const State& items) { return items.size(); }
  Value result(const State& items, Arena& arena) { return array_of(items.view(), arena); }
  Value result(const Total& total, Arena& arena) { return array_of(total.items.view().substr(total.start), arena); }

 private:
  Value array_of(std::string_view packed, Arena& arena) {
    absl::flat_hash_set<std::string> seen;
    for (Unpacker items(packed); !items.done();) {
      const Value item = items.value();
      if (distinct_) {
        key_.clear();
        append_group_key(key_, item);
        if (!seen.emplace(key_.view()).second) continue;
      }
      array_.add(item);
    }
    return array_.finish_array(arena);
  }

  bool distinct_;
  Buffer key_;
  NestedBuilder array_;
};

// TopOne and CollectTop. Of rows that sort alike the earlier wins.
class Top {
 public:
  // A heap with the worst on top. A candidate is its sort keys, time and position, its packed value, and the size of
  // that, so that comparing its bytes ranks it.
  struct State {
    absl::InlinedVector<std::string, 1> best;
    size_t bytes = 0;
  };

  explicit Top(const BoundCall& bound)
      : bound_(bound),
        only_one_(bound.call->kind == AggregateCall::Kind::top_one),
        count_(only_one_ ? 1 : bound.call->top_count) {}

  void add(State& top, Value value, const Batch& batch, Row row) {
    candidate_.clear();
    for (size_t i = 0; i < bound_.order.size(); ++i) {
      append_sort_key(candidate_, batch.columns[bound_.order[i]][row], bound_.call->order[i].descending);
    }
    candidate_.put(std::byteswap(batch.times[row]));
    candidate_.put(std::byteswap(batch.positions[row]));
    if (!admits(top, candidate_.view())) return;
    const size_t rank_size = candidate_.size();
    pack(candidate_, value);
    candidate_.put(static_cast<uint32_t>(candidate_.size() - rank_size));
    offer(top, candidate_.view());
  }
  void merge(State& top, const State& other) const {
    for (const std::string& candidate : other.best) offer(top, candidate);
  }
  static void save(const State& top, Buffer& out) {
    out.put(top.best.size());
    for (const std::string& candidate : top.best) pack_bytes(out, candidate);
  }
  void restore(State& top, Unpacker& saved) const {
    for (auto count = saved.get<size_t>(); count > 0; --count) offer(top, saved.bytes());
  }
  static size_t held(const State& top) { return top.bytes; }

  Value result(const State& top, Arena& arena) {
    if (only_one_) return top.best.empty() ? Value() : value_of(top.best.front(), arena);
    std::vector<std::string_view> ranked(top.best.begin(), top.best.end());
    std::ranges::sort(ranked);
    int64_t rank = 0;
    for (const std::string_view candidate : ranked) {
      record_.add("rank", Value::integer(++rank));
      record_.add("value", value_of(candidate, arena));
      array_.add(record_.finish_record(arena));
    }
    return array_.finish_array(arena);
  }

 private:
  static Value value_of(std::string_view candidate, Arena& arena) {
    candidate.remove_suffix(sizeof(uint32_t));
    const auto size = load<uint32_t>(candidate.data() + candidate.size());
    return Unpacker(arena.copy(candidate.substr(candidate.size() - size))).value();
  }
  bool admits(const State& top, std::string_view candidate) const {
    return top.best.size() < count_ || (count_ > 0 && candidate < top.best.front());
  }
  void offer(State& top, std::string_view candidate) const {
    if (!admits(top, candidate)) return;
    if (top.best.size() < count_) {
      top.best.emplace_back();
    } else {
      std::ranges::pop_heap(top.best);
    }
    top.bytes += candidate.size() - top.best.back().size();
    top.best.back() = candidate;
    std::ranges::push_heap(top.best);
  }

  const BoundCall& bound_;
  bool only_one_;
  uint64_t count_;
  Buffer candidate_;
  NestedBuilder record_;
  NestedBuilder array_;
};

class Percentile {
  struct Ascending {
    bool operator()(Value a, Value b) const { return precedes(a, b); }
  };

 public:
  using State = absl::InlinedVector<Value, 1>;
  // Split where the last result was, so that the next is found in a few steps.
  struct Total {
    absl::btree_multiset<Value, Ascending> lower;
    absl::btree_multiset<Value, Ascending> upper;
  };

  explicit Percentile(const AggregateCall& call)
      : fraction_(call.fraction),
        continuous_(call.kind == AggregateCall::Kind::percentile_continuous),
        descending_(call.order.front().descending) {}

  static void add(State& numbers, Value number) { numbers.push_back(number); }
  static void enter(Total& total, const State& numbers) {
    for (const Value number : numbers) half_for(total, number).insert(number);
  }
  static void leave(Total& total, const State& numbers) {
    for (const Value number : numbers) {
      auto& half = half_for(total, number);
      half.erase(half.find(number));
    }
  }
  static void save(const State& numbers, Buffer& out) {
    out.put(numbers.size());
    for (const Value number : numbers) pack(out, number);
  }
  static void restore(State& numbers, Unpacker& saved) {
    for (auto count = saved.get<size_t>(); count > 0; --count) numbers.push_back(saved.value());
  }
  static size_t held(const State& numbers) { return numbers.size() * sizeof(Value); }

  Value result(State& numbers, Arena& /*arena*/) const {
    if (numbers.empty()) return {};
    const Place place = place_among(numbers.size());
    auto* const nth = numbers.data() + place.index;
    std::nth_element(numbers.begin(), nth, numbers.end(), Ascending());
    return between(*nth, place.onward > 0 ? *std::min_element(nth + 1, numbers.end(), Ascending()) : *nth, place);
  }
  Value result(Total& total, Arena& /*arena*/) const {
    auto& [lower, upper] = total;
    if (lower.empty() && upper.empty()) return {};
    const Place place = place_among(lower.size() + upper.size());
    while (lower.size() > place.index + 1) upper.insert(lower.extract(std::prev(lower.end())));
    while (lower.size() < place.index + 1) lower.insert(upper.extract(upper.begin()));
    return between(*lower.rbegin(), place.onward > 0 ? *upper.begin() : *lower.rbegin(), place);
  }

 private:
  // An index in ascending order, and how far to go from there toward the next value.
  struct Place {
    size_t index;
    double onward;
  };

  static absl::btree_multiset<Value, Ascending>& half_for(Total& total, Value number) {
    return total.lower.empty() || precedes(*total.lower.rbegin(), number) ? total.upper : total.lower;
  }
  Place place_among(size_t count) const {
    const auto last = static_cast<double>(count - 1);
    if (continuous_) {
      const double exact = descending_ ? last - fraction_ * last : fraction_ * last;
      return {static_cast<size_t>(exact), exact - std::floor(exact)};
    }
    // The product can round to either side of a whole number, so the share itself decides.
    auto index = static_cast<size_t>(std::max(fraction_ * (last + 1) - 2, 0.0));
    while (index + 1 < count && static_cast<double>(index + 1) / (last + 1) < fraction_) ++index;
    return {descending_ ? count - 1 - index : index, 0};
  }
  Value between(Value low, Value high, Place place) const {
    return continuous_ ? checked_real(std::lerp(as_double(low), as_double(high), place.onward)) : low;
  }

  double fraction_;
  bool continuous_;
  bool descending_;
};

}  // namespace penstock
