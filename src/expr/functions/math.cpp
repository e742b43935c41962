#include <cmath>
#include <numbers>

#include "expr/arithmetic.h"
#include "expr/define.h"
#include "expr/functions/families.h"

namespace penstock {
namespace {

constexpr double degrees_per_radian = 180 / std::numbers::pi;

bool is_real(Number number) { return number.type() == Type::real; }

Value fitted(__int128_t result) {
  return arithmetic::checked_integer(result < INT64_MIN || result > INT64_MAX, static_cast<int64_t>(result));
}

// A whole real has no sign at zero.
Value whole_real(double value) { return Value::real(value + 0.0); }

Value magnitude(Number x) {
  if (is_real(x)) return Value::real(std::abs(x.as_real()));
  return x.as_integer() < 0 ? fitted(-__int128_t{x.as_integer()}) : x;
}

Value sign(Number x) {
  const int result = int{as_double(x) > 0} - int{as_double(x) < 0};
  return is_real(x) ? Value::real(result) : Value::integer(result);
}

Value power(Number base, Number exponent) {
  const Value approximate = checked_real(std::pow(as_double(base), as_double(exponent)));
  if (is_real(base)) return approximate;
  const Value cut = to_integer(approximate);
  if (is_real(exponent) || exponent.as_integer() < 0 || exponent.as_integer() > 63) return cut;
  Value result = Value::integer(1);
  for (int64_t i = 0; i < exponent.as_integer() && !result.is_error(); ++i) {
    result = fitted(__int128_t{result.as_integer()} * base.as_integer());
  }
  return result;
}

Value round_integer(int64_t x, int64_t places) {
  __int128_t unit = 1;
  for (int64_t i = std::max<int64_t>(places, -20); i < 0; ++i) unit *= 10;
  return fitted((x + (x < 0 ? -unit : unit) / 2) / unit * unit);
}

// Scales, rounds and scales back, as Stream Analytics does.
Value round_real(double x, int64_t places) {
  const double scale = std::pow(10.0, std::min(std::abs(static_cast<double>(places)), 308.0));
  if (places < 0) return places < -308 ? Value::real(0) : checked_real(std::round(x / scale) * scale + 0.0);
  return std::abs(x * scale) < 0x1p52 && places <= 308 ? whole_real(std::round(x * scale) / scale) : Value::real(x);
}

Value logarithm(double x, std::optional<double> base) {
  if (x <= 0 || base.value_or(1) <= 0) return Value::error("only a number above 0 has a logarithm");
  if (base == 10) return Value::real(std::log10(x));
  return checked_real(base ? std::log2(x) / std::log2(*base) : std::log(x));
}

Function real_function(FunctionInfo info, double (*compute)(double)) {
  return define(std::move(info), [compute](double x) { return checked_real(compute(x)); });
}

void add_trigonometry(FunctionRegistry& functions) {
  functions.add(
      define({"PI()", "The number π.", "PI()", "3.141592653589793"}, [] { return Value::real(std::numbers::pi); }));
  functions.add(real_function({"DEGREES(radians)", "An angle in degrees.", "DEGREES(PI())", "180.0"},
                              [](double x) { return x * degrees_per_radian; }));
  functions.add(real_function({"RADIANS(degrees)", "An angle in radians.", "RADIANS(180)", "3.141592653589793"},
                              [](double x) { return x / degrees_per_radian; }));
  functions.add(real_function({"SIN(radians)", "The sine.", "SIN(PI() / 2)", "1.0"}, std::sin));
  functions.add(real_function({"COS(radians)", "The cosine.", "COS(PI())", "-1.0"}, std::cos));
  functions.add(real_function({"TAN(radians)", "The tangent.", "TAN(1)", "1.5574077246549023"}, std::tan));
  functions.add(real_function({"ASIN(x)", "The angle whose sine is `x`.", "DEGREES(ASIN(1))", "90.0"}, std::asin));
  functions.add(real_function({"ACOS(x)", "The angle whose cosine is `x`.", "DEGREES(ACOS(0))", "90.0"}, std::acos));
  functions.add(real_function({"ATAN(x)", "The angle whose tangent is `x`.", "DEGREES(ATAN(1))", "45.0"}, std::atan));
  functions.add(define({"ATAN2(y, x)", "The angle from the x axis to a point.", "DEGREES(ATAN2(1, -1))", "135.0"},
                       [](double y, double x) { return Value::real(std::atan2(y, x)); }));
  functions.add(real_function({"SINH(x)", "The hyperbolic sine.", "SINH(1)", "1.1752011936438014"}, std::sinh));
  functions.add(real_function({"COSH(x)", "The hyperbolic cosine.", "COSH(0)", "1.0"}, std::cosh));
  functions.add(real_function({"TANH(x)", "The hyperbolic tangent.", "TANH(1)", "0.7615941559557649"}, std::tanh));
}

}  // namespace

void add_math(FunctionRegistry& functions) {
  functions.start_family("Mathematics");
  functions.add(
      define({"ABS(x)", "The number without its sign.", "ABS(-3)", "3"}, [](Number x) { return magnitude(x); }));
  functions.add(
      define({"SIGN(x)", "-1, 0 or 1, in the type of `x`.", "SIGN(-2.5)", "-1.0"}, [](Number x) { return sign(x); }));
  functions.add(define({"CEILING(x)", "Rounds up, keeping the type.", "CEILING(-2.5)", "-2.0"},
                       [](Number x) { return is_real(x) ? whole_real(std::ceil(x.as_real())) : x; }));
  functions.add(define({"FLOOR(x)", "Rounds down, keeping the type.", "FLOOR(-2.5)", "-3.0"},
                       [](Number x) { return is_real(x) ? whole_real(std::floor(x.as_real())) : x; }));
  functions.add(
      define({"ROUND(x[, places])",
              "Rounds halves away from zero, keeping the type. Negative places give tens, hundreds and so on.",
              "ROUND(1250, -2)", "1300"},
             [](Number x, std::optional<int64_t> places) {
               return is_real(x) ? round_real(x.as_real(), places.value_or(0))
                                 : round_integer(x.as_integer(), places.value_or(0));
             }));
  functions.add(define({"POWER(x, y)", "`x` to the power of `y`, in the type of `x`.", "POWER(2, 10)", "1024"},
                       [](Number x, Number y) { return power(x, y); }));
  functions.add(real_function({"SQUARE(x)", "`x` times itself.", "SQUARE(3)", "9.0"}, [](double x) { return x * x; }));
  functions.add(define({"SQRT(x)", "The square root.", "SQRT(16)", "4.0"}, [](double x) {
    return x < 0 ? Value::error("a negative number has no square root") : Value::real(std::sqrt(x));
  }));
  functions.add(real_function({"CBRT(x)", "The cube root.", "CBRT(-8)", "-2.0"}, std::cbrt));
  functions.add(real_function({"EXP(x)", "e to the power of `x`.", "EXP(1)", "2.718281828459045"}, std::exp));
  functions.add(define({"LOG(x[, base])", "The logarithm, natural unless a base is given.", "LOG(8, 2)", "3.0"},
                       [](double x, std::optional<double> base) { return logarithm(x, base); }));
  functions.add(define({"LOG10(x)", "The logarithm to base 10.", "LOG10(1000)", "3.0"},
                       [](double x) { return logarithm(x, 10); }));
  add_trigonometry(functions);
}

}  // namespace penstock
