#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "data/compare.h"
#include "data/convert.h"
#include "data/packing.h"
#include "operators/emitter.h"

// The aggregates whose state has a fixed size. AccumulatorOf says what each provides.
namespace penstock {

// `sort_order`, with values that it holds equal put in an order too, so that the order of rows never decides a tie.
inline bool precedes(Value a, Value b) {
  if (a.type() == b.type()) {
    if (a.type() == Type::integer || a.type() == Type::time) return a.as_integer() < b.as_integer();
    if (a.type() == Type::real && a.as_real() != b.as_real()) return a.as_real() < b.as_real();
  }
  if (const std::weak_ordering order = sort_order(a, b); order != 0) return order < 0;
  if (a.type() != b.type()) return a.type() < b.type();
  return a.has_bytes() ? a.bytes() < b.bytes() : a.bits() < b.bits();
}

struct Count {
  using State = int64_t;

  static void add(State& count, Value /*value*/) { ++count; }
  static void merge(State& count, State other) { count += other; }
  static Value result(State count, Arena& /*arena*/) { return Value::integer(count); }
};

struct CountRows : Count {
  static void add(State& count, Time /*time*/) { ++count; }
};

struct LatestTime {
  struct State {
    Time time = -1;
  };

  static void add(State& latest, Time time) { latest.time = std::max(latest.time, time); }
  static void merge(State& latest, State other) { add(latest, other.time); }
  static Value result(State latest, Arena& /*arena*/) { return latest.time < 0 ? Value() : Value::time(latest.time); }
};

// Integers are summed exactly. Reals carry their rounding error along, so that their order seldom shows.
struct Sum {
  using Wide [[gnu::aligned(8)]] = __int128;
  struct State {
    Wide integers = 0;
    double reals = 0;
    double lost = 0;
    uint64_t count = 0;
    uint64_t real_count = 0;
  };

  static void add(State& sum, Value number) {
    ++sum.count;
    if (number.type() == Type::integer) {
      sum.integers += number.as_integer();
    } else {
      ++sum.real_count;
      add_real(sum, number.as_real());
    }
  }
  static void merge(State& sum, const State& other) {
    sum.integers += other.integers;
    sum.count += other.count;
    sum.real_count += other.real_count;
    add_real(sum, other.reals);
    sum.lost += other.lost;
  }
  static Value result(const State& sum, Arena& /*arena*/) {
    if (sum.count == 0) return {};
    if (sum.real_count > 0) return checked_real(as_real(sum));
    const auto narrow = static_cast<int64_t>(sum.integers);
    return narrow == sum.integers ? Value::integer(narrow) : Value::error("the sum does not fit a bigint");
  }

 protected:
  static double as_real(State sum) {
    add_real(sum, static_cast<double>(sum.integers));
    return sum.reals + sum.lost;
  }

 private:
  static void add_real(State& sum, double real) {
    const double rounded = sum.reals + real;
    const double added = rounded - sum.reals;
    sum.lost += (sum.reals - (rounded - added)) + (real - added);
    sum.reals = rounded;
  }
};

struct Average : Sum {
  static Value result(const State& sum, Arena& /*arena*/) {
    return sum.count == 0 ? Value() : checked_real(as_real(sum) / static_cast<double>(sum.count));
  }
};

// Variance and deviation, from the mean and the squared distances to it, which do not cancel as raw squares would.
struct Spread {
  struct State {
    double count = 0;
    double mean = 0;
    double squares = 0;
  };

  static void add(State& spread, Value number) { merge(spread, {1, as_double(number), 0}); }
  static void merge(State& spread, const State& other) {
    if (other.count == 0) return;
    const double distance = other.mean - spread.mean;
    const double shift = distance * (other.count / (spread.count + other.count));
    spread.squares += other.squares + spread.count * shift * distance;
    spread.mean += shift;
    spread.count += other.count;
  }
  Value result(const State& spread, Arena& /*arena*/) const {
    const double freedom = spread.count - (of_sample ? 1 : 0);
    if (freedom <= 0) return {};
    return checked_real(takes_root ? std::sqrt(spread.squares / freedom) : spread.squares / freedom);
  }

  bool of_sample = false;
  bool takes_root = false;
};

struct Extreme {
  using State = OwnedValue;

  void add(State& best, Value value) const {
    const Value known = best.get();
    if (known.is_null() || (greatest ? precedes(known, value) : precedes(value, known))) best.assign(value);
  }
  void merge(State& best, const State& other) const {
    if (!other.get().is_null()) add(best, other.get());
  }
  static void save(const State& best, Buffer& out) { pack(out, best.get()); }
  void restore(State& best, Unpacker& saved) const {
    if (const Value value = saved.value(); !value.is_null()) add(best, value);
  }
  static size_t held(const State& best) { return best.get().bytes().size(); }
  static Value result(const State& best, Arena& arena) { return copied_to(arena, best.get()); }

  bool greatest = false;
};

}  // namespace penstock
