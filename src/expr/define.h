#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "data/convert.h"
#include "expr/function.h"
#include "expr/workspace.h"

// A function is written once, for one row, as a callable that returns a Value. Its parameter types say how arguments
// are converted. A failed conversion or an error among the arguments gives that error, and a NULL gives NULL, without
// the callable being run.
//
//   int64_t, double, bool, std::string_view, Instant, Number   converted to that type
//   Value                 any type but NULL
//   Nullable              any type, or NULL
//   Fallible              anything, even an error
//   std::optional<T>      a trailing argument that may be left out
//   Rest                  all the remaining arguments, as Nullable
//   Arena&                no argument: where the result's bytes go
//   Workspace&            no argument: for a result that may grow large
namespace penstock {

struct Instant {
  Time time;
};
// An integer or a real.
struct Number : Value {};
struct Nullable : Value {};
struct Fallible : Value {};
using Rest = std::span<const Value>;

namespace detail {

// Reads one row's arguments from left to right, and remembers the NULL or error that stops the call.
class ArgumentReader {
 public:
  ArgumentReader(std::span<const Column> arguments, Row row, Arena& arena, Workspace& workspace,
                 std::vector<Value>& rest)
      : arguments_(arguments), row_(row), arena_(arena), workspace_(workspace), rest_(rest) {}

  bool stopped() const { return stopped_; }
  Value outcome() const { return outcome_; }

  template <class T>
  [[gnu::always_inline]] T read() {
    if constexpr (std::is_same_v<T, Arena&>) {
      return arena_;
    } else if constexpr (std::is_same_v<T, Workspace&>) {
      return workspace_.start(arena_);
    } else if constexpr (std::is_same_v<T, Rest>) {
      rest_.clear();
      while (next_ < arguments_.size()) rest_.push_back(read<Nullable>());
      return rest_;
    } else if constexpr (requires(T optional) { optional.has_value(); }) {
      return next_ < arguments_.size() ? T(read<typename T::value_type>()) : std::nullopt;
    } else {
      return convert<T>(arguments_[next_++][row_]);
    }
  }

 private:
  template <class T>
  [[gnu::always_inline]] T convert(Value value) {
    if constexpr (std::is_same_v<T, Fallible>) {
      return {value};
    } else if constexpr (std::is_same_v<T, Nullable>) {
      return {value.is_null() ? value : require(value)};
    } else if constexpr (std::is_same_v<T, Value>) {
      return require(value);
    } else if constexpr (std::is_same_v<T, Number>) {
      return {require(to_number(value))};
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return require(value.type() == Type::integer ? value : to_integer(value)).as_integer();
    } else if constexpr (std::is_same_v<T, double>) {
      return as_double(require(to_number(value)));
    } else if constexpr (std::is_same_v<T, bool>) {
      return require(to_boolean(value)).is_true();
    } else if constexpr (std::is_same_v<T, Instant>) {
      return {require(to_time(value)).as_time()};
    } else {
      static_assert(std::is_same_v<T, std::string_view>, "not a parameter type");
      return require(value.is_textual() ? value : to_text(value, arena_)).bytes();
    }
  }

  [[gnu::always_inline]] Value require(Value value) {
    if (value.is_null() || value.is_error()) [[unlikely]] {
      stopped_ = true;
      if (value.is_error() && !outcome_.is_error()) outcome_ = value;
    }
    return value;
  }

  std::span<const Column> arguments_;
  Row row_;
  Arena& arena_;
  Workspace& workspace_;
  std::vector<Value>& rest_;
  size_t next_ = 0;
  bool stopped_ = false;
  Value outcome_;
};

template <class Callable, class... Parameters>
class RowKernel final : public Kernel {
 public:
  template <class T>
  static constexpr bool is_optional = requires(T optional) { optional.has_value(); };
  static constexpr size_t rests = (size_t{std::is_same_v<Parameters, Rest>} + ... + 0);
  static constexpr size_t fixed = (size_t{!std::is_reference_v<Parameters>} + ... + 0) - rests;
  static constexpr size_t min_arguments = fixed - (size_t{is_optional<Parameters>} + ... + 0);
  static constexpr size_t max_arguments = rests > 0 ? SIZE_MAX : fixed;

  template <class Source>
  RowKernel(const Source& source, const Limits& limits) : callable_(source), workspace_(limits) {}

  void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& arena) override {
    for (const Row row : rows) {
      ArgumentReader reader(arguments, row, arena, workspace_, rest_);
      std::tuple<Parameters...> values{reader.read<Parameters>()...};  // Braces make this left to right.
      out[row] = reader.stopped() ? reader.outcome() : std::apply(callable_, values);
    }
  }

 private:
  Callable callable_;
  Workspace workspace_;
  std::vector<Value> rest_;
};

template <class Callable, class... Parameters>
RowKernel<Callable, Parameters...> kernel_type(Value (Callable::*)(Parameters...));
template <class Callable, class... Parameters>
RowKernel<Callable, Parameters...> kernel_type(Value (Callable::*)(Parameters...) const);

template <class Callable>
using KernelOf = decltype(kernel_type(&Callable::operator()));

// `source_of` gives what a call's callable is constructed from.
template <class Callable, class SourceOf>
Function make_function(FunctionInfo&& info, SourceOf source_of) {
  using Made = KernelOf<Callable>;
  Function function{.min_arguments = Made::min_arguments, .max_arguments = Made::max_arguments};
  function.info = std::move(info);
  function.make_kernel = [source_of = std::move(source_of)](const CallSite& site) -> std::unique_ptr<Kernel> {
    return std::make_unique<Made>(source_of(site), site.limits);
  };
  return function;
}

}  // namespace detail

// From a lambda, which each kernel copies.
template <class Callable>
Function define(FunctionInfo info, Callable callable) {
  return detail::make_function<Callable>(std::move(info),
                                         [copy = std::move(callable)](const CallSite&) { return copy; });
}

// From a class that is constructed from the CallSite, to prepare its constant arguments once.
template <class Callable>
Function define(FunctionInfo info) {
  return detail::make_function<Callable>(std::move(info), std::identity());
}

}  // namespace penstock
