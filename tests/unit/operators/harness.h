#pragma once

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "operators/operators.h"

// Plays the runtime's part for one node, so that a test can set its results beside a naive model's.
namespace penstock::harness {

struct Event {
  Time time = 0;
  Position position = 0;
  std::vector<Value> values;
};
using Events = std::vector<Event>;

// The columns of generated events.
inline constexpr ColumnId key = 0;     // Few values, spelled in several ways; may be NULL.
inline constexpr ColumnId other = 1;   // A small integer, or NULL.
inline constexpr ColumnId number = 2;  // An integer, a real, a cell that spells one, or NULL.
inline constexpr ColumnId id = 3;      // Differs in every event.

inline constexpr Time origin = unix_epoch + 19'800 * one_day;

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}
  // Both ends included.
  int64_t between(int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(engine_); }
  bool one_in(int64_t count) { return between(1, count) == 1; }

 private:
  std::mt19937_64 engine_;
};

// These copy their bytes to memory that lasts.
Value text(std::string_view bytes, Type type = Type::text);
Value array_of(const std::vector<Value>& elements);
Value record_of(const std::vector<Field>& fields);

// In no order of time, on whole seconds and often the same one, with a long gap somewhere.
Events random_events(Random& random, size_t count, Position first_position = 0);
Events in_time_order(Events events);
bool same_group(Value a, Value b);
inline Formula formula(ExprPtr expr) { return {std::move(expr), "the formula"}; }
inline Formula formula(ColumnId column_id) { return formula(column(column_id)); }

struct Outcome {
  Events rows;
  std::vector<std::string> rejections;  // The reasons.
};

// A plan of two inputs, whose columns are those above, and one node under test.
class Rig {
 public:
  Rig();

  ColumnId add_column() { return plan_.add_column("result"); }
  // Its results are the columns `live`, in that order. The node reads the inputs given, by index.
  void set_node(Operation operation, std::vector<ColumnId> live, std::vector<NodeId> inputs = {0});

  // Runs the node with batch sizes, combiners and moments of saving and restoring that are all drawn from the seed.
  // Fails the test if an operator breaks its contract, or keeps state once time has passed.
  Outcome run(const std::vector<Events>& inputs, uint64_t seed) const;
  // Runs it in several such ways, which must all give the rows `expected`, and in one order.
  void expect(const std::vector<Events>& inputs, const Events& expected, size_t rejections = 0) const;

  const Plan& plan() const { return plan_; }
  OperatorContext context(Row batch_size) const { return {plan_, plan_.nodes.back(), batch_size, origin}; }

 private:
  Outcome run_exchange(const Exchange& exchange, const std::vector<Events>& inputs, Row batch_size,
                       Random& random) const;
  Outcome run_transform(Transform& transform, const Events& input, Row batch_size, Random& random) const;

  Plan plan_;
  std::vector<ColumnId> shown_;
};

// Runs `check` for each of `count` seeds, until one fails.
void for_seeds(uint64_t count, const std::function<void(Random&)>& check);

}  // namespace penstock::harness
