#include "data/compare.h"
#include "expr/define.h"
#include "expr/functions/families.h"

namespace penstock {
namespace {

// Unlike Rest, it is not stopped by an error in an argument that it does not reach.
class FirstNotNull final : public Kernel {
 public:
  void run(std::span<const Column> arguments, Rows rows, Value* out, Arena& /*arena*/) override {
    for (const Row row : rows) {
      const auto found = std::ranges::find_if(arguments, [&](Column values) { return !values[row].is_null(); });
      out[row] = found == arguments.end() ? Value() : (*found)[row];
    }
  }
};

Function first_not_null(FunctionInfo info, size_t min_arguments, size_t max_arguments) {
  return {.info = std::move(info),
          .min_arguments = min_arguments,
          .max_arguments = max_arguments,
          .make_kernel = [](const CallSite&) -> std::unique_ptr<Kernel> { return std::make_unique<FirstNotNull>(); }};
}

Function extreme(FunctionInfo info, std::partial_ordering better) {
  return define(std::move(info), [better](Nullable first, Rest others) {
    Value best = first.is_null() ? Value() : first;
    for (const Value other : others) {
      if (other.is_null()) continue;
      const std::partial_ordering order = best.is_null() ? better : compare(other, best);
      if (order == std::partial_ordering::unordered) return Value::error("the values cannot be compared");
      if (order == better) best = other;
    }
    return best;
  });
}

}  // namespace

void add_conditionals(FunctionRegistry& functions) {
  functions.start_family("Conditions and types");
  functions.add(first_not_null(
      {"COALESCE(value, ...)", "The first value that is not NULL.", "COALESCE(NULL, 'a', 2)", R"("a")"}, 1, SIZE_MAX));
  functions.add(first_not_null(
      {"ISNULL(value, fallback)", "The value, or the fallback if that is NULL.", "ISNULL(NULL, 0)", "0"}, 2, 2));
  functions.add(define({"NULLIF(a, b)", "NULL if the two are equal, else the first.", "NULLIF(4, 4)", "null"},
                       [](Value a, Nullable b) { return !b.is_null() && equal(a, b) ? Value() : a; }));
  functions.add(define({"IIF(condition, then, otherwise)", "One of two values. A NULL condition does not hold.",
                        "IIF(2 > 1, 'yes', 'no')", R"("yes")"},
                       [](Nullable condition, Fallible then, Fallible otherwise) -> Value {
                         const Value holds = to_boolean(condition);
                         if (holds.is_error()) return holds;
                         return holds.is_true() ? then : otherwise;
                       }));
  functions.add(extreme({"GREATEST(value, ...)", "The greatest value, NULLs aside.", "GREATEST(3, NULL, 7.5)", "7.5"},
                        std::partial_ordering::greater));
  functions.add(extreme({"LEAST(value, ...)", "The least value, NULLs aside.", "LEAST(3, NULL, 7.5)", "3"},
                        std::partial_ordering::less));
  functions.add(define({"GetType(value)",
                        "The name of the value's type: `bigint`, `float`, `nvarchar(max)`, `datetime`, `bit`, "
                        "`record`, `array` or `binary`.",
                        "GetType(1.5)", R"("float")"},
                       [](Value value, Arena& arena) { return Value::text(arena.copy(type_name(value))); }));
}

}  // namespace penstock
