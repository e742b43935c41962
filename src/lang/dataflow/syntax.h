#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/limits.h"
#include "data/value.h"

namespace penstock::dataflow {

// An expression as it was written. Operators and constructors are calls of the functions that they stand for.
struct Syntax {
  enum class Kind : uint8_t {
    literal,
    column,      // `name`, or `stream@name`.
    parameter,   // `$name`
    variable,    // `#item` and its kin, `:local`, `$$` and `$0`, with their marks.
    call,        // `name(parts)`
    assignment,  // `parts[0] = parts[1]`, as an argument.
  };

  Kind kind = Kind::literal;
  std::string name;
  std::string stream;
  OwnedValue value;
  std::vector<Syntax> parts;
  Location where;
  size_t height = 1;
};

// Throws an authoring Error that points into the text.
Syntax parse(const Location& text, const Limits& limits);

}  // namespace penstock::dataflow
