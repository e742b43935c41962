#pragma once

#include "base/arena.h"
#include "data/value.h"

// JSON text loses some types: a time becomes text, a decimal a number. These keep them beside the text.
namespace penstock {

// The name of the value's type if JSON would lose it; for an array or record, the same of its items; else NULL.
Value types_lost_in_json(Value value, Arena& arena);
// Gives a value that was read from JSON those types again. An item that no longer fits its type is left as it is.
Value with_types(Value value, Value types, Arena& arena);

}  // namespace penstock
