#include <algorithm>
#include <cmath>

#include "data/nested.h"
#include "expr/arithmetic.h"
#include "expr/calendar.h"
#include "expr/paths.h"
#include "expr/patterns/digits.h"
#include "lang/dataflow/library.h"
#include "lang/dataflow/values.h"

namespace penstock::dataflow {
namespace {

using arithmetic::both;

constexpr int max_decimal_digits = 38;

enum class Operation : uint8_t { add, subtract, multiply, remainder };

bool either(Type type, Value a, Value b) { return a.type() == type || b.type() == type; }

// A number of any of the four kinds, or an error.
Value numeric(Value value) {
  return value.type() == Type::real32 || value.type() == Type::decimal ? value : to_number(value);
}

Value on_basic(Operation operation, Number a, Number b) {
  switch (operation) {
    case Operation::add: return arithmetic::add(a, b);
    case Operation::subtract: return arithmetic::subtract(a, b);
    case Operation::multiply: return arithmetic::multiply(a, b);
    case Operation::remainder: break;
  }
  return as_double(b) == 0 ? Value() : arithmetic::remainder(a, b);
}

// Says whether it still fits.
bool rescale(DecimalParts& number, int scale) {
  for (; number.scale < scale; ++number.scale) {
    if (__builtin_mul_overflow(number.unscaled, 10, &number.unscaled)) return false;
  }
  return true;
}

Value on_decimals(Operation operation, Value a, Value b, Arena& arena) {
  const auto parts = [](Value number) {
    return number.type() == Type::integer ? DecimalParts{number.as_integer()} : decimal_parts(number);
  };
  const Value too_long = Value::error("the decimal has over 38 digits");
  std::optional<DecimalParts> left = parts(a);
  std::optional<DecimalParts> right = parts(b);
  if (!left || !right) return too_long;
  DecimalParts result{.scale = left->scale + right->scale};
  if (operation == Operation::multiply) {
    if (__builtin_mul_overflow(left->unscaled, right->unscaled, &result.unscaled)) return too_long;
  } else {
    result.scale = std::max(left->scale, right->scale);
    if (!rescale(*left, result.scale) || !rescale(*right, result.scale)) return too_long;
    if (operation == Operation::remainder) {
      if (right->unscaled == 0) return {};
      result.unscaled = left->unscaled % right->unscaled;
    } else if (__builtin_add_overflow(left->unscaled, operation == Operation::add ? right->unscaled : -right->unscaled,
                                      &result.unscaled)) {
      return too_long;
    }
  }
  const Value made = make_decimal(result.unscaled, result.scale, arena);
  return result.scale <= 2 * max_decimal_digits && decimal_parts(made) ? made : too_long;
}

// The result is an integer, a decimal, a float or a double: the later of its operands' kinds, but that a decimal with a
// float makes a double.
Value calculate(Operation operation, Value a, Value b, Arena& arena) {
  a = numeric(a);
  b = numeric(b);
  if (either(Type::error, a, b)) return a.is_error() ? a : b;
  const bool has_decimal = either(Type::decimal, a, b);
  const bool has_double = either(Type::real, a, b);
  const bool has_float = either(Type::real32, a, b);
  if (has_decimal && !has_double && !has_float) return on_decimals(operation, a, b, arena);
  const Value result = on_basic(operation, {to_number(a)}, {to_number(b)});
  return has_float && !has_double && !has_decimal ? to_real32(result) : result;
}

// By days for a date, and by milliseconds for a timestamp.
Value shifted(Value start, Value amount) {
  amount = to_integer(amount);
  if (amount.is_error()) return amount;
  const bool is_date = start.type() == Type::date;
  const Value moved =
      add_to_time(is_date ? DatePart::day : DatePart::millisecond, amount.as_integer(), start.as_time());
  return is_date && !moved.is_error() ? Value::date(moved.as_time()) : moved;
}

Value sum(Value a, Value b, Workspace& out) {
  if (both(Type::array, a, b)) {
    out.append(a.bytes());
    out.append(b.bytes());
    return out.array();
  }
  if (const Value start = moment(a); !start.is_null() && !to_number(b).is_error()) return shifted(start, b);
  if (const Value start = moment(b); !start.is_null() && !to_number(a).is_error()) return shifted(start, a);
  if (a.is_textual() && b.is_textual()) return arithmetic::plus(a, b, out);
  return calculate(Operation::add, a, b, out.arena());
}

Value negated(Value number, Arena& arena) { return calculate(Operation::subtract, Value::integer(0), number, arena); }

Value difference(Value a, Value b, Arena& arena) {
  const Value end = moment(a);
  if (end.is_null()) return calculate(Operation::subtract, a, b, arena);
  const Value start = moment(b);
  if (start.is_null()) return shifted(end, negated(b, arena));
  return Value::integer((end.as_time() - start.as_time()) / (both(Type::date, start, end) ? one_day : one_millisecond));
}

bool is_negative(Value number) { return !number.is_null() && !number.is_error() && to_real(number).as_real() < 0; }

Value magnitude(Value value, Arena& arena) {
  const Value number = numeric(value);
  return is_negative(number) ? negated(number, arena) : number;
}

Value positive_remainder(Value a, Value b, Arena& arena) {
  const Value rest = calculate(Operation::remainder, a, b, arena);
  return is_negative(rest) ? calculate(Operation::add, rest, magnitude(b, arena), arena) : rest;
}

// A decimal.
Value rounded(Value number, int64_t places, Rounding mode, Arena& arena) {
  std::optional<Digits> digits = Digits::of(number);
  if (!digits) return to_number(number);
  if (!digits->round(static_cast<int>(std::clamp<int64_t>(places, -400, 400)), mode)) {
    return Value::error("the number would have to be rounded");
  }
  return digits->to_decimal(digits->places(), arena);
}

Function to_whole(FunctionInfo info, Rounding mode) {
  return define(std::move(info), [mode](Value number, Arena& arena) {
    return number.type() == Type::integer ? number : to_number(rounded(number, 0, mode, arena));
  });
}

constexpr auto round_to_double = [](Value number, std::optional<int64_t> places, std::optional<int64_t> mode,
                                    Arena& arena) {
  if (mode && (*mode < 1 || *mode > 8)) return Value::error("the mode of rounding is not from 1 to 8");
  return to_real(rounded(number, places.value_or(0), mode ? static_cast<Rounding>(*mode) : Rounding::half_away, arena));
};

Value factorial(int64_t count) {
  if (count < 0 || count > 20) return Value::error("only the factorials of 0 to 20 fit a long");
  int64_t product = 1;
  for (; count > 1; --count) product *= count;
  return Value::integer(product);
}

// A set of bits is an array of longs, the lowest first.
Value with_bits(Value set, Value positions, Workspace& out) {
  if (!both(Type::array, set, positions)) return not_an_array();
  auto count = static_cast<size_t>(item_count(set));
  for (const Value position : elements_of(positions)) {
    const Value bit = to_integer(position);
    if (bit.type() != Type::integer || bit.as_integer() < 0) return Value::error("a position is not 0 or more");
    count = std::max(count, bit.bits() / 64 + 1);
  }
  if (count > out.limits().max_record_size / sizeof(uint64_t)) return too_large();
  const std::span words(out.arena().allocate<uint64_t>(count), count);
  auto next = words.begin();
  for (const Value word : elements_of(set)) {
    const Value bits = to_integer(word);
    if (bits.type() != Type::integer) return Value::error("the set is not an array of longs");
    *next++ = bits.bits();
  }
  std::fill(next, words.end(), 0);
  for (const Value position : elements_of(positions)) {
    const uint64_t bit = to_integer(position).bits();
    words[bit / 64] |= uint64_t{1} << bit % 64;
  }
  for (const uint64_t word : words) out.add(Value::of_bits(Type::integer, word));
  return out.array();
}

Value has_bit(Value set, int64_t position) {
  if (set.type() != Type::array) return not_an_array();
  const Value word = to_integer(element_at(set, floor_div(position, 64)));
  return word.is_error() ? word : Value::boolean(!word.is_null() && (word.bits() >> position % 64 & 1) != 0);
}

void add_operators(Library& library) {
  library.add(define(
      {"add(a, b)", "`a + b`. Also joins strings or arrays, and adds days to a date or milliseconds to a timestamp.",
       "toDate('2012-12-30') + 3", R"("2013-01-02")"},
      [](Value a, Value b, Workspace& out) { return sum(a, b, out); }));
  library.add(define({"minus(a, b)", "`a - b`. Dates differ in days, and timestamps in milliseconds.",
                      "toDate('2012-12-30') - toDate('2012-12-01')", "29"},
                     [](Value a, Value b, Arena& arena) { return difference(a, b, arena); }));
  library.add(define({"multiply(a, b)", "`a * b`", "multiply(toFloat('2999.99'), 2)", "5999.98"},
                     [](Value a, Value b, Arena& arena) { return calculate(Operation::multiply, a, b, arena); }));
  library.add(define({"divide(a, b)", "`a / b`, as a double. Null if `b` is 0.", "7 / 2", "3.5"},
                     [](double a, double b) { return b == 0 ? Value() : checked_real(a / b); }));
  library.add(define({"mod(a, b)", "`a % b`, with the sign of `a`. Null if `b` is 0.", "-20 % 8", "-4"},
                     [](Value a, Value b, Arena& arena) { return calculate(Operation::remainder, a, b, arena); }));
  library.add(define({"pMod(a, b)", "The remainder that is not negative.", "pMod(-21, 8)", "3"},
                     [](Value a, Value b, Arena& arena) { return positive_remainder(a, b, arena); }));
  library.add(
      define({"negate(x)", "`-x`", "negate(13)", "-13"}, [](Value x, Arena& arena) { return negated(x, arena); }));
}

void add_real_functions(Library& library) {
  library.add_lenient(define({"power(x, y)", "`x` to the power of `y`.", "power(2, -1)", "0.5"},
                             [](double x, double y) { return checked_real(std::pow(x, y)); }),
                      "double");
  const auto share = [&](FunctionInfo info) {
    const std::string name = info.signature.substr(0, info.signature.find('('));
    library.add_lenient(shared_function(std::move(info), name), "double");
  };
  share({"sqrt(x)", "The square root.", "sqrt(9)", "3.0"});
  share({"cbrt(x)", "The cube root.", "cbrt(8)", "2.0"});
  share({"log(x[, base])", "The logarithm, natural unless a base is given.", "log(100, 10)", "2.0"});
  share({"log10(x)", "The logarithm to base 10.", "log10(100)", "2.0"});
  share({"sin(radians)", "The sine.", "sin(0)", "0.0"});
  share({"cos(radians)", "The cosine.", "cos(0)", "1.0"});
  share({"tan(radians)", "The tangent.", "tan(0)", "0.0"});
  share({"asin(x)", "The angle whose sine is `x`.", "degrees(asin(1))", "90.0"});
  share({"acos(x)", "The angle whose cosine is `x`.", "acos(1)", "0.0"});
  share({"atan(x)", "The angle whose tangent is `x`.", "degrees(atan(1))", "45.0"});
  share({"atan2(y, x)", "The angle from the x axis to a point.", "degrees(atan2(1, 0))", "90.0"});
  share({"sinh(x)", "The hyperbolic sine.", "sinh(0)", "0.0"});
  share({"cosh(x)", "The hyperbolic cosine.", "cosh(0)", "1.0"});
  share({"tanh(x)", "The hyperbolic tangent.", "tanh(0)", "0.0"});
  share({"degrees(radians)", "An angle in degrees.", "degrees(3.141592653589793)", "180.0"});
  share({"radians(degrees)", "An angle in radians.", "radians(180)", "3.141592653589793"});
}

void add_bits(Library& library) {
  library.share({"bitwiseAnd(a, b)", "`a & b`", "0xf4 & 0xef", "228"}, "&");
  library.share({"bitwiseOr(a, b)", "`a | b`", "bitwiseOr(0xf4, 0xef)", "255"}, "|");
  library.share({"bitwiseXor(a, b)", "`a ^ b`", "0xf4 ^ 0xef", "27"}, "^");
  library.add(define(
      {"toBitSet(positions)", "An array of longs with these bits set, counting from 0.", "toBitSet([1, 64])", "[2,1]"},
      [](Value positions, Workspace& out) { return with_bits(out.array(), positions, out); }));
  library.add(define({"setBitSet(set, positions)", "The set with more bits.", "setBitSet([2], [0])", "[3]"},
                     [](Value set, Value positions, Workspace& out) { return with_bits(set, positions, out); }));
  library.add(define({"isBitSet(set, position)", "Whether that bit is set.", "isBitSet([2, 1], 64)", "true"},
                     [](Value set, int64_t position) { return has_bit(set, position); }));
}

}  // namespace

void add_numbers(Library& library) {
  library.start_family("Arithmetic");
  add_operators(library);
  library.add(define({"abs(x)", "The number without its sign.", "abs(-20)", "20"},
                     [](Value x, Arena& arena) { return magnitude(x, arena); }));
  library.add(
      to_whole({"ceil(x)", "The least whole number that is not below it.", "ceil(-0.1)", "0"}, Rounding::ceiling));
  library.add(
      to_whole({"floor(x)", "The greatest whole number that is not above it.", "floor(-0.1)", "-1"}, Rounding::floor));
  library.add(define({"round(x[, places[, mode]])",
                      "A double. The modes are 1 away from zero, 2 toward zero, 3 up, 4 down, 5 halves away from zero "
                      "(the default), 6 halves toward zero, 7 halves to even, and 8 reject the row unless exact.",
                      "round(1.005, 2)", "1.01"},
                     round_to_double));
  library.add_lenient(define({"factorial(n)", "The product of 1 to `n`, for `n` up to 20.", "factorial(5)", "120"},
                             [](int64_t count) { return factorial(count); }),
                      "long");
  add_real_functions(library);
  add_bits(library);
}

}  // namespace penstock::dataflow
