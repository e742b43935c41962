#pragma once

#include <optional>

#include "formats/avro/schema.h"

// Writing values that are neither NULL nor nested.
namespace penstock::avro {

struct ScalarType {
  Kind kind = Kind::null;
  Logical logical;
};

// The type to store a value as when no schema says. None for a number that no type keeps.
std::optional<ScalarType> natural_type(Value value);
// Whether values of this sort are read back from the type as the same sort. This one may still be out of its range.
bool is_natural(const Node& type, Value value);
// Converts as needed: numbers are rounded to floats and times are cut to their unit, but no other part of a value is
// lost. If it cannot, returns false and leaves bytes to be discarded.
bool put_scalar(Buffer& out, const Node& type, Value value, Arena& arena);

}  // namespace penstock::avro
