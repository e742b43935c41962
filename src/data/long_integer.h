#pragma once

#include <string_view>

#include "data/value.h"

namespace penstock {

// `number` is what the padded `text` spells. A whole number beyond 64 bits is an identifier, which must not be rounded
// into its neighbours: it is given back as a numeral. Anything else is given back as it is.
inline Value keep_long_integer(Value number, std::string_view text) {
  if (number.type() != Type::real) return number;
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  const bool whole = !digits.starts_with('0') && digits.find_first_not_of("0123456789") == std::string_view::npos;
  return whole ? Value::of_bytes(Type::numeral, text) : number;
}

}  // namespace penstock
