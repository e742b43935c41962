#include "lang/sql/intrinsics.h"

#include <array>
#include <deque>
#include <map>
#include <utility>

#include "data/nested.h"
#include "expr/define.h"
#include "expr/evaluator.h"

namespace penstock::sql {
namespace {

// A chain with more parts than this becomes one call of `$chain(a, '+', b, '-', c, ...)`.
constexpr size_t max_nested_chain_weight = 64;

class ChainKernel final : public Kernel {
 public:
  explicit ChainKernel(const CallSite& site) {
    const CallSite any_two{.constants = {std::nullopt, std::nullopt}, .limits = site.limits};
    for (size_t i = 1; i < site.constants.size(); i += 2) {
      const std::string_view symbol = site.constants[i]->bytes();
      std::unique_ptr<Kernel>& kernel = kernels_[std::string(symbol)];
      if (!kernel) kernel = builtin_functions().find(symbol)->make_kernel(any_two);
      steps_.push_back(kernel.get());
    }
  }

  void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& arena) override {
    for (size_t i = 0; i < steps_.size(); ++i) {
      steps_[i]->run(std::array{i == 0 ? arguments[0] : Column(out), arguments[2 * i + 2]}, rows, out, arena);
    }
  }

 private:
  std::map<std::string, std::unique_ptr<Kernel>> kernels_;
  std::vector<Kernel*> steps_;
};

template <bool reads_times>
class OldLevelReader {
 public:
  explicit OldLevelReader(const CallSite& /*site*/) {}
  Value operator()(Nullable value, Arena& arena) { return read(value, 0, arena); }

 private:
  Value read(Value value, size_t depth, Arena& arena) {
    if (value.type() == Type::boolean) return Value::integer(value.as_integer());
    if (reads_times && value.type() == Type::text && value.bytes().size() > 10 && value.bytes()[10] == 'T') {
      const std::optional<Time> time = parse_time(value.bytes());
      return time ? Value::time(*time) : value;
    }
    if (!value.is_nested()) return value;
    NestedBuilder& builder = depth < builders_.size() ? builders_[depth] : builders_.emplace_back();
    if (value.type() == Type::array) {
      for (const Value element : elements_of(value)) builder.add(read(element, depth + 1, arena));
      return builder.finish_array(arena);
    }
    for (const Field& field : fields_of(value)) builder.add(field.name, read(field.value, depth + 1, arena));
    return builder.finish_record(arena);
  }

  std::deque<NestedBuilder> builders_;  // By depth.
};

FunctionPtr intrinsic(std::string_view name) {
  static const FunctionRegistry registry = [] {
    FunctionRegistry functions;
    functions.add(
        {.info = {"$chain"}, .min_arguments = 3, .max_arguments = SIZE_MAX, .make_kernel = [](const CallSite& site) {
           return std::make_unique<ChainKernel>(site);
         }});
    functions.add(define({"$elapsed"}, [](Instant from, Instant to, int64_t unit) {
      const Duration ticks = to.time - from.time;
      return ticks % unit == 0 ? Value::integer(ticks / unit)
                               : Value::real(static_cast<double>(ticks) / static_cast<double>(unit));
    }));
    functions.add(define<OldLevelReader<true>>({"$level_1_0"}));
    functions.add(define<OldLevelReader<false>>({"$level_1_1"}));
    return functions;
  }();
  return registry.find(name);
}

}  // namespace

ExprPtr chain(ExprPtr first, std::span<const Link> links, const Limits& limits) {
  size_t weight = first->weight;
  for (const Link& link : links) weight += link.operand->weight;
  if (links.size() < 2 || weight <= max_nested_chain_weight) {
    for (const Link& link : links) {
      first = checked_call(builtin_functions().find(link.function), {std::move(first), link.operand}, limits);
    }
    return first;
  }
  std::vector<ExprPtr> parts = {std::move(first)};
  for (const Link& link : links) parts.insert(parts.end(), {text_constant(link.function), link.operand});
  return checked_call(intrinsic("$chain"), std::move(parts), limits);
}

ExprPtr elapsed(ExprPtr from, ExprPtr to, Duration unit) {
  return call(intrinsic("$elapsed"), {std::move(from), std::move(to), constant(Value::integer(unit))});
}

ExprPtr as_read_at(Compatibility level, ExprPtr value) {
  if (level == Compatibility::level_1_2) return value;
  return call(intrinsic(level == Compatibility::level_1_0 ? "$level_1_0" : "$level_1_1"), {std::move(value)});
}

}  // namespace penstock::sql
