#pragma once

#include <span>
#include <string_view>

#include "expr/expr.h"
#include "lang/sql/sql.h"

// Functions that only this language lowers to.
namespace penstock::sql {

// A function of two arguments, and the second of them.
struct Link {
  std::string_view function;
  ExprPtr operand;
};
// Applies the links from left to right, as in `a + b - c` or `a.b.c`. However many there are, the tree stays shallow.
ExprPtr chain(ExprPtr first, std::span<const Link> links, const Limits& limits);

// The exact time from one moment to another, in units: a float if it is not whole.
ExprPtr elapsed(ExprPtr from, ExprPtr to, Duration unit);

// A value from an input as that level reads it. Before 1.2 booleans are 1 and 0; at 1.0 text that spells a date with
// a time of day is a datetime.
ExprPtr as_read_at(Compatibility level, ExprPtr value);

}  // namespace penstock::sql
