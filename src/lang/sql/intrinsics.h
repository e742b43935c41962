#pragma once

#include <string_view>

#include "expr/expr.h"
#include "lang/sql/sql.h"

// Functions that only this language lowers to.
namespace penstock::sql {

// Of `a, '+', b, '-', c, ...`: arithmetic from left to right, with no depth however long it is.
FunctionPtr chain_function();

// The exact time from one moment to another, in units: a float if it is not whole.
ExprPtr elapsed(ExprPtr from, ExprPtr to, Duration unit);

// A value from an input as that level reads it. Before 1.2 booleans are 1 and 0; at 1.0 text that spells a date with
// a time of day is a datetime.
ExprPtr as_read_at(Compatibility level, ExprPtr value);

}  // namespace penstock::sql
