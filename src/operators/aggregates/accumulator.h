#pragma once

#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "data/packing.h"
#include "operators/state/entry.h"
#include "plan/nodes.h"

namespace penstock {

// An aggregate call, and where its inputs are among an intake's values.
struct BoundCall {
  const AggregateCall* call = nullptr;
  size_t argument = 0;
  std::vector<size_t> order;
};

// Adds what the call needs to the intake's values, converted so that a bad value rejects only its own row.
BoundCall bind_call(const AggregateCall& call, std::vector<Formula>& values);
// The formula to blame when the call's result is an error.
const Formula& subject_of(const AggregateCall& call);
// Whether rows may be added, and states merged, in any order.
inline bool is_commutative(const AggregateCall& call) { return call.kind != AggregateCall::Kind::collect; }

// Computes one aggregate on memory that others own. A *state* covers some rows. A *total* covers a queue of states,
// as SliceQueue keeps it. Each lies at this accumulator's own offset within the block passed. For one thread.
class Accumulator {
 public:
  virtual ~Accumulator() = default;
  // Claims room at the ends of the two blocks, whose sizes it increases.
  virtual void lay_out(size_t& state_size, size_t& total_size) = 0;

  virtual void start(char* state) = 0;
  virtual void discard(char* state) = 0;
  // Adds each of `rows` to `states[row]`. Returns about how many bytes of the heap that took.
  virtual size_t add(const Batch& batch, Rows rows, char* const* states) = 0;
  virtual void save(char* state, Buffer& out) = 0;
  // Merges in what `save` wrote.
  virtual void absorb(char* state, Unpacker& saved) = 0;
  // Any bytes lie in the arena. May be an error.
  virtual Value result(char* state, Arena& arena) = 0;

  virtual void start_total(char* total) = 0;
  virtual void discard_total(char* total) = 0;
  virtual void enter(char* total, char* state, bool folded) = 0;
  // Makes each state from `newest` back cover all those after it too, unless the total can take states out again.
  virtual void fold(char* total, Entry* newest) = 0;
  virtual void leave(char* total, char* state) = 0;
  // `folded` is the oldest state if that has been folded, else null.
  virtual Value total_result(char* total, char* folded, Arena& arena) = 0;
};

// Supplies the loops and the memory for an aggregate that is written for one value. `Function` has a `State` and:
//   add(State&, Value, const Batch&, Row), or add(State&, Value): never given NULL; or add(State&, Time), for all rows
//   merge(State&, const State&) and result(State&, Arena&)
//   save(const State&, Buffer&), restore(State&, Unpacker&), which merges, and held(const State&), its bytes on the
//   heap; none of the three if the state is plain bytes.
// One whose state grows with its rows, and so is too dear to fold, also has a `Total` with enter, leave and result.
template <class Function>
class AccumulatorOf final : public Accumulator {
 public:
  AccumulatorOf(size_t argument, Function function) : argument_(argument), function_(std::move(function)) {}

  void lay_out(size_t& state_size, size_t& total_size) override {
    state_offset_ = std::exchange(state_size, state_size + Entry::aligned(sizeof(State)));
    total_offset_ = std::exchange(total_size, total_size + Entry::aligned(sizeof(Total)));
  }

  void start(char* state) override { new (state + state_offset_) State(); }
  void discard(char* state) override { std::destroy_at(&state_in(state)); }

  size_t add(const Batch& batch, Rows rows, char* const* states) override {
    const size_t offset = state_offset_;
    if constexpr (requires(State state) { function_.add(state, Time()); }) {
      for (const Row row : rows) function_.add(at<State>(states[row] + offset), batch.times[row]);
      return 0;
    } else {
      const Column values = batch.columns[argument_];
      size_t grown = 0;
      for (const Row row : rows) {
        const Value value = values[row];
        if (value.is_null()) continue;
        auto& state = at<State>(states[row] + offset);
        grown -= held(state);
        if constexpr (requires { function_.add(state, value); }) {
          function_.add(state, value);
        } else {
          function_.add(state, value, batch, row);
        }
        grown += held(state);
      }
      return grown;
    }
  }

  void save(char* state, Buffer& out) override {
    if constexpr (std::is_trivially_copyable_v<State>) {
      static_assert(sizeof(State) % Entry::alignment == 0);
      out.put(state_in(state));
    } else {
      function_.save(state_in(state), out);
    }
  }

  void absorb(char* state, Unpacker& saved) override {
    if constexpr (std::is_trivially_copyable_v<State>) {
      function_.merge(state_in(state), saved.get<State>());
    } else {
      function_.restore(state_in(state), saved);
    }
  }

  Value result(char* state, Arena& arena) override { return function_.result(state_in(state), arena); }

  void start_total(char* total) override { new (total + total_offset_) Total(); }
  void discard_total(char* total) override { std::destroy_at(&total_in(total)); }

  void enter(char* total, char* state, [[maybe_unused]] bool folded) override {
    if constexpr (retracts) {
      function_.enter(total_in(total), state_in(state));
    } else if (!folded) {
      function_.merge(total_in(total), state_in(state));
    }
  }

  void fold([[maybe_unused]] char* total, [[maybe_unused]] Entry* newest) override {
    if constexpr (!retracts) {
      for (Entry* slice = newest; slice->older != nullptr; slice = slice->older) {
        function_.merge(state_in(slice->older->payload()), state_in(slice->payload()));
      }
      total_in(total) = Total();
    }
  }

  void leave([[maybe_unused]] char* total, [[maybe_unused]] char* state) override {
    if constexpr (retracts) function_.leave(total_in(total), state_in(state));
  }

  Value total_result(char* total, [[maybe_unused]] char* folded, Arena& arena) override {
    if constexpr (!retracts) {
      if (folded != nullptr) {
        State both{};
        function_.merge(both, state_in(folded));
        function_.merge(both, total_in(total));
        return function_.result(both, arena);
      }
    }
    return function_.result(total_in(total), arena);
  }

 private:
  static constexpr bool retracts = requires { typename Function::Total; };
  static auto total_type() {
    if constexpr (retracts) {
      return std::type_identity<typename Function::Total>();
    } else {
      return std::type_identity<typename Function::State>();
    }
  }
  using State = Function::State;
  using Total = decltype(total_type())::type;

  template <class T>
  static T& at(char* memory) {
    static_assert(alignof(T) <= Entry::alignment);
    return *std::launder(reinterpret_cast<T*>(memory));
  }
  State& state_in(char* block) const { return at<State>(block + state_offset_); }
  Total& total_in(char* block) const { return at<Total>(block + total_offset_); }
  static size_t held([[maybe_unused]] const State& state) {
    if constexpr (std::is_trivially_copyable_v<State>) {
      return 0;
    } else {
      return Function::held(state);
    }
  }

  size_t argument_;
  size_t state_offset_ = 0;
  size_t total_offset_ = 0;
  Function function_;
};

template <class Function>
std::unique_ptr<Accumulator> accumulate(const BoundCall& bound, Function function) {
  return std::make_unique<AccumulatorOf<Function>>(bound.argument, std::move(function));
}

std::unique_ptr<Accumulator> make_accumulator(const BoundCall& bound);
// Its result is the latest time of its rows, or NULL.
std::unique_ptr<Accumulator> make_latest_time_accumulator();

}  // namespace penstock
