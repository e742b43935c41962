#pragma once

#include <cmath>

#include "expr/define.h"

// The operators on integers and reals, for every language. Overflow is an error.
namespace penstock::arithmetic {

inline bool both(Type type, Value a, Value b) { return a.type() == type && b.type() == type; }

inline Value checked_integer(bool overflowed, int64_t result) {
  return overflowed ? Value::error("the result does not fit a bigint") : Value::integer(result);
}

inline Value add(Number a, Number b) {
  if (!both(Type::integer, a, b)) return checked_real(as_double(a) + as_double(b));
  int64_t result = 0;
  const bool overflowed = __builtin_add_overflow(a.as_integer(), b.as_integer(), &result);
  return checked_integer(overflowed, result);
}

inline Value subtract(Number a, Number b) {
  if (!both(Type::integer, a, b)) return checked_real(as_double(a) - as_double(b));
  int64_t result = 0;
  const bool overflowed = __builtin_sub_overflow(a.as_integer(), b.as_integer(), &result);
  return checked_integer(overflowed, result);
}

inline Value multiply(Number a, Number b) {
  if (!both(Type::integer, a, b)) return checked_real(as_double(a) * as_double(b));
  int64_t result = 0;
  const bool overflowed = __builtin_mul_overflow(a.as_integer(), b.as_integer(), &result);
  return checked_integer(overflowed, result);
}

inline Value negate(Number a) {
  return a.type() == Type::real ? Value::real(-a.as_real()) : subtract({Value::integer(0)}, a);
}

inline Value divide(Number a, Number b) {
  if (as_double(b) == 0) return Value::error("division by zero");
  if (!both(Type::integer, a, b)) return checked_real(as_double(a) / as_double(b));
  return b.as_integer() == -1 ? negate(a) : Value::integer(a.as_integer() / b.as_integer());
}

inline Value remainder(Number a, Number b) {
  if (as_double(b) == 0) return Value::error("division by zero");
  if (!both(Type::integer, a, b)) return Value::real(std::fmod(as_double(a), as_double(b)));
  return Value::integer(b.as_integer() == -1 ? 0 : a.as_integer() % b.as_integer());
}

// Joins two texts, or text and a cell. Two cells are joined only if neither spells a number: `1 + n/a` is bad data.
inline Value plus(Value a, Value b, Workspace& out) {
  const bool textual = a.is_textual() && b.is_textual();
  if (!textual || both(Type::cell, a, b)) {
    const Value left = to_number(a);
    const Value right = to_number(b);
    if (!left.is_error() && !right.is_error()) return add({left}, {right});
    if (!textual || !left.is_error() || !right.is_error()) return left.is_error() ? left : right;
  }
  out.append(a.bytes());
  out.append(b.bytes());
  return out.text();
}

}  // namespace penstock::arithmetic
