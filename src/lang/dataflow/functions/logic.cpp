#include "base/text.h"
#include "data/compare.h"
#include "expr/define.h"
#include "lang/dataflow/binder.h"

namespace penstock::dataflow {
namespace {

using Arguments = std::vector<ExprPtr>;

ExprPtr first_that_holds(Binder& /*binder*/, Arguments arguments) {
  if (arguments.size() % 2 == 0) arguments.push_back(constant(Value()));
  return choice(std::move(arguments));
}

ExprPtr is_between(Binder& binder, const Arguments& arguments) {
  return all_of({binder.apply(">=", {arguments[0], arguments[1]}), binder.apply("<=", {arguments[0], arguments[2]})});
}

Value comparison_sign(Value a, Value b) {
  const std::partial_ordering order = compare(a, b);
  if (order == std::partial_ordering::unordered) return Value::error("the values cannot be compared");
  return Value::integer(int{order > 0} - int{order < 0});
}

void add_constant(Library& library, FunctionInfo info, Value value) {
  library.add(std::move(info), {0}, [value](Binder&, const Syntax&) { return constant(value); });
}

void add_comparisons(Library& library) {
  library.share({"equals(a, b)", "`a == b`. Also `a === b`, for which two nulls are equal.", "12 == 24", "false"}, "=");
  library.add(define({"$same"}, [](Nullable a, Nullable b) {
    return Value::boolean(a.is_null() || b.is_null() ? a.is_null() == b.is_null() : equal(a, b));
  }));
  library.share({"notEquals(a, b)", "`a != b`", "12 != 24", "true"}, "<>");
  library.add(define(
      {"equalsIgnoreCase(a, b)", "`a <=> b`: whether two strings differ only in case.", "'abc' <=> 'ABC'", "true"},
      [](std::string_view a, std::string_view b) { return Value::boolean(same_name(a, b)); }));
  library.share({"greater(a, b)", "`a > b`", "'b' > 'a'", "true"}, ">");
  library.share({"greaterOrEqual(a, b)", "`a >= b`", "2 >= 2", "true"}, ">=");
  library.share({"lesser(a, b)", "`a < b`", "2 < 1", "false"}, "<");
  library.share({"lesserOrEqual(a, b)", "`a <= b`", "1 <= 2", "true"}, "<=");
  library.add_rewrite(
      {"between(value, low, high)", "Whether it lies in the range, ends included.", "between(5, 1, 5)", "true"}, {3},
      is_between);
  library.add(define({"compare(a, b)", "-1, 0 or 1, as the first is less, equal or greater.", "compare(1, 2)", "-1"},
                     [](Value a, Value b) { return comparison_sign(a, b); }));
  library.share({"greatest(value, ...)", "The greatest value, nulls aside.", "greatest(1, null, 3)", "3"}, "GREATEST");
  library.share({"least(value, ...)", "The least value, nulls aside.", "least(1, null, 3)", "1"}, "LEAST");
}

}  // namespace

void add_logic(Library& library) {
  library.start_family("Logic and comparison");
  add_constant(library, {"true()", "`true`", "true()", "true"}, Value::boolean(true));
  add_constant(library, {"false()", "`false`", "false()", "false"}, Value::boolean(false));
  add_constant(library, {"null()", "`null`", "null()", "null"}, Value());
  library.add_rewrite({"and(a, b)", "`a && b`. False if either is, even beside a null.", "and(null, false)", "false"},
                      {2, any_number}, [](Binder&, Arguments arguments) { return all_of(std::move(arguments)); });
  library.add_rewrite({"or(a, b)", "`a || b`. True if either is, even beside a null.", "or(null, true)", "true"},
                      {2, any_number}, [](Binder&, Arguments arguments) { return any_of(std::move(arguments)); });
  library.add(define({"xor(a, b)", "`a ^ b`: whether exactly one holds.", "xor(true, true)", "false"},
                     [](bool a, bool b) { return Value::boolean(a != b); }));
  library.share({"not(a)", "`!a`", "not(true)", "false"}, "$not");
  add_comparisons(library);
  library.share({"isNull(value)", "Whether it is null. An empty string is not.", "isNull('')", "false"}, "$is_null");
  library.add(define({"isNan(value)", "Whether it is the text `NaN`. No number is: what has no result gives null.",
                      "isNan(10.2)", "false"},
                     [](Nullable value) { return Value::boolean(value.is_textual() && value.bytes() == "NaN"); }));
  library.add_rewrite({"iif(condition, then[, otherwise])", "One of two values. A null condition does not hold.",
                       "iif(id > 5, 'high', 'low')", R"("high")"},
                      {2, 3}, first_that_holds);
  library.add_rewrite({"case(condition, value, ...[, otherwise])", "The value after the first condition that holds.",
                       "case(id < 5, 'low', id < 10, 'middle', 'high')", R"("middle")"},
                      {2, any_number}, first_that_holds);
  library.share({"coalesce(value, ...)", "The first value that is not null.", "coalesce(null, 2)", "2"}, "COALESCE");
  library.share({"iifNull(value, ...)", "The same as `coalesce`.", "iifNull(null, 2)", "2"}, "COALESCE");
  library.add({"expr(text)", "The value of an expression that is given as constant text.", "expr('id' + ' + 1')", "8"},
              {1}, [](Binder& binder, const Syntax& call) {
                return binder.bind_text(binder.constant_text(call.parts[0]), "the text of expr()");
              });
}

}  // namespace penstock::dataflow
