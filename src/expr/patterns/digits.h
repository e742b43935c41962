#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/arena.h"
#include "data/value.h"

namespace penstock {

// Numbered as Data Factory numbers them.
enum class Rounding : uint8_t { away = 1, toward_zero, ceiling, floor, half_away, half_toward_zero, half_even, none };

// A number in base ten, for rounding that goes by what people read. Holds 64 significant digits.
class Digits {
 public:
  // Of a number, or text that spells one. A float has the fewest digits that identify it.
  static std::optional<Digits> of(Value value);
  // With the digits that its binary value really has.
  static Digits exactly(double value);

  bool is_negative() const { return negative_; }
  bool is_zero() const { return count_ == 0; }
  // How many digits stand before the point; 0 or less below 1.
  int magnitude() const { return point_; }
  // How many stand after it.
  int places() const { return count_ > point_ ? count_ - point_ : 0; }
  // The digit that is worth 10 to the power of `exponent`.
  int at(int exponent) const;

  // Multiplies by 10 to the power of `exponent`.
  void shift(int exponent) { point_ += is_zero() ? 0 : exponent; }
  // False if the mode is `none` and something would be lost.
  bool round(int places, Rounding mode);

  // With so many places; those beyond are cut.
  Value to_decimal(int places, Arena& arena) const;

 private:
  static Digits parse(std::string_view text);
  void drop_trailing_zeros();

  std::array<uint8_t, 64> digits_{};  // Neither the first nor the last is zero.
  int count_ = 0;
  int point_ = 0;
  bool negative_ = false;
};

}  // namespace penstock
