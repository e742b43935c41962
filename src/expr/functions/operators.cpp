#include <functional>

#include "data/compare.h"
#include "expr/arithmetic.h"
#include "expr/define.h"
#include "expr/functions/families.h"

namespace penstock {
namespace {

using namespace arithmetic;

template <class Test>
Value ordered(Value a, Value b) {
  if (both(Type::integer, a, b)) return Value::boolean(Test()(a.as_integer(), b.as_integer()));
  const std::partial_ordering order = compare(a, b);
  if (order == std::partial_ordering::unordered) return Value::error("the values are of types that cannot be compared");
  return Value::boolean(Test()(order < 0 ? -1 : int{order > 0}, 0));
}

bool same(Value a, Value b) { return both(Type::integer, a, b) ? a.as_integer() == b.as_integer() : equal(a, b); }

template <class Operation>
Value bitwise(Value a, Value b) {
  if (both(Type::boolean, a, b)) return Value::boolean(Operation()(a.as_integer(), b.as_integer()) != 0);
  const Value left = to_integer(a);
  const Value right = to_integer(b);
  if (left.is_error() || right.is_error()) return left.is_error() ? left : right;
  return Value::integer(Operation()(left.as_integer(), right.as_integer()));
}

Value is_among(Value value, Rest candidates) {
  Value outcome = Value::boolean(false);
  for (const Value candidate : candidates) {
    if (candidate.is_null()) {
      outcome = Value();
    } else if (same(value, candidate)) {
      return Value::boolean(true);
    }
  }
  return outcome;
}

// NULL if any key is, since such a row matches nothing.
Value join_hash(Rest keys) {
  uint64_t hash = 0;
  for (const Value key : keys) {
    if (key.is_null()) return {};
    hash = hash * 0x9E3779B97F4A7C15 + equality_hash(key);
  }
  return Value::integer(static_cast<int64_t>(hash));
}

}  // namespace

void add_operators(FunctionRegistry& functions) {
  functions.add(define({"+"}, [](Value a, Value b, Workspace& out) { return plus(a, b, out); }));
  functions.add(define({"-"}, [](Number a, Number b) { return subtract(a, b); }));
  functions.add(define({"*"}, [](Number a, Number b) { return multiply(a, b); }));
  functions.add(define({"/"}, [](Number a, Number b) { return divide(a, b); }));
  functions.add(define({"%"}, [](Number a, Number b) { return remainder(a, b); }));
  functions.add(define({"$negate"}, [](Number a) { return negate(a); }));

  functions.add(define({"&"}, [](Value a, Value b) { return bitwise<std::bit_and<>>(a, b); }));
  functions.add(define({"|"}, [](Value a, Value b) { return bitwise<std::bit_or<>>(a, b); }));
  functions.add(define({"^"}, [](Value a, Value b) { return bitwise<std::bit_xor<>>(a, b); }));
  functions.add(define({"~"}, [](Value a) {
    return bitwise<std::bit_xor<>>(a, a.type() == Type::boolean ? Value::boolean(true) : Value::integer(-1));
  }));

  functions.add(define({"="}, [](Value a, Value b) { return Value::boolean(same(a, b)); }));
  functions.add(define({"<>"}, [](Value a, Value b) { return Value::boolean(!same(a, b)); }));
  functions.add(define({"<"}, [](Value a, Value b) { return ordered<std::less<>>(a, b); }));
  functions.add(define({"<="}, [](Value a, Value b) { return ordered<std::less_equal<>>(a, b); }));
  functions.add(define({">"}, [](Value a, Value b) { return ordered<std::greater<>>(a, b); }));
  functions.add(define({">="}, [](Value a, Value b) { return ordered<std::greater_equal<>>(a, b); }));
  functions.add(define({"$in"}, [](Value value, Rest candidates) { return is_among(value, candidates); }));
  functions.add(define({"$not"}, [](bool value) { return Value::boolean(!value); }));
  functions.add(define({"$is_null"}, [](Nullable value) { return Value::boolean(value.is_null()); }));

  functions.add(define({"$join_hash"}, [](Rest keys) { return join_hash(keys); }));
}

}  // namespace penstock
