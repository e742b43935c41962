#include "expr/patterns/digits.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "data/convert.h"

namespace penstock {

std::optional<Digits> Digits::of(Value value) {
  if (value.type() == Type::boolean) value = to_number(value);
  if (value.is_null() || to_number(value).is_error()) return std::nullopt;
  if (value.has_bytes()) return parse(trim(value.bytes()));
  std::array<char, max_scalar_size> text{};
  return parse({text.data(), format_scalar(text.data(), value)});
}

Digits Digits::exactly(double value) {
  std::array<char, 80> text{};
  return parse({text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, 60).ptr});
}

// `text` is known to spell a finite number.
Digits Digits::parse(std::string_view text) {
  Digits number;
  const size_t mark = std::min(text.find_first_of("eE"), text.size());
  bool after_point = false;
  for (const char c : text.substr(0, mark)) {
    after_point |= c == '.';
    if (!is_digit(c)) continue;
    if (c == '0' && number.is_zero()) {
      number.point_ -= after_point ? 1 : 0;
      continue;
    }
    number.point_ += after_point ? 0 : 1;
    if (number.count_ < std::ssize(number.digits_)) {
      number.digits_[static_cast<size_t>(number.count_++)] = static_cast<uint8_t>(c - '0');
    } else if (c != '0') {
      number.digits_.back() |= 1;  // So that what was dropped still breaks a tie.
    }
  }
  if (mark < text.size()) {
    number.shift(static_cast<int>(std::clamp(as_double(parse_number(text.substr(mark + 1))), -1e9, 1e9)));
  }
  number.negative_ = text.starts_with('-');
  number.drop_trailing_zeros();
  return number;
}

void Digits::drop_trailing_zeros() {
  while (count_ > 0 && digits_[static_cast<size_t>(count_ - 1)] == 0) --count_;
  if (is_zero()) *this = {};
}

int Digits::at(int exponent) const {
  const int index = point_ - 1 - exponent;
  return index >= 0 && index < count_ ? digits_[static_cast<size_t>(index)] : 0;
}

bool Digits::round(int places, Rounding mode) {
  const int kept = point_ + places;
  if (is_zero() || kept >= count_) return true;
  const int first_lost = at(-places - 1);
  const bool tie = first_lost == 5 && kept + 1 == count_;
  bool up = first_lost >= 5;
  switch (mode) {
    case Rounding::away: up = true; break;
    case Rounding::toward_zero: up = false; break;
    case Rounding::ceiling: up = !negative_; break;
    case Rounding::floor: up = negative_; break;
    case Rounding::half_away: break;
    case Rounding::half_toward_zero: up &= !tie; break;
    case Rounding::half_even: up &= !tie || at(-places) % 2 == 1; break;
    case Rounding::none: return false;
  }
  count_ = std::max(kept, 0);
  if (up) {
    while (count_ > 0 && digits_[static_cast<size_t>(count_ - 1)] == 9) --count_;
    if (count_ == 0) {
      point_ = std::max(point_, -places) + 1;
      digits_[static_cast<size_t>(count_++)] = 0;
    }
    ++digits_[static_cast<size_t>(count_ - 1)];
  }
  drop_trailing_zeros();
  return true;
}

Value Digits::to_decimal(int places, Arena& arena) const {
  const int whole = std::max(point_, 1);
  char* out = arena.allocate(static_cast<size_t>(whole) + static_cast<size_t>(places) + 2);
  char* end = out;
  if (negative_ && point_ > -places) *end++ = '-';
  for (int exponent = whole - 1; exponent >= -places; --exponent) {
    if (exponent == -1) *end++ = '.';
    *end++ = static_cast<char>('0' + at(exponent));
  }
  return Value::of_bytes(Type::decimal, {out, end});
}

}  // namespace penstock
