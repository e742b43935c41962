#pragma once

#include <cmath>

#include "data/convert.h"
#include "data/json_text.h"

// How the language sees values, where that is not as SQL does.
namespace penstock::dataflow {

// NULL and errors pass through.
inline Value to_real32(Value value) {
  const Value real = to_real(value);
  if (real.type() != Type::real) return real;
  const auto narrow = static_cast<float>(real.as_real());
  return std::isfinite(narrow) ? Value::real32(narrow) : Value::error("the number does not fit a float");
}

// The date or timestamp that a value is, or that a cell spells; otherwise NULL.
inline Value moment(Value value) {
  if (value.type() == Type::time || value.type() == Type::date) return value;
  const Value spelled = value.type() == Type::cell ? as_spelled(value) : Value();
  if (spelled.type() != Type::time) return {};
  return value.bytes().size() == 10 ? Value::date(spelled.as_time()) : spelled;
}

// Binary as it is, and anything else as its text.
inline std::string_view bytes_of(Value value, Arena& arena) {
  return value.type() == Type::binary ? value.bytes() : display_text(value, arena);
}

}  // namespace penstock::dataflow
