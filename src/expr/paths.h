#pragma once

#include <cstdint>
#include <string_view>

#include "data/value.h"

// Finding things inside arrays and records.
namespace penstock {

inline Value not_an_array() { return Value::error("the value is not an array"); }

// An array's elements, or a record's fields.
int64_t item_count(Value nested);
// Counts from 0. Absent if there is none or `array` is no array.
Value element_at(Value array, int64_t index);

// Removes and returns the first name of a path such as `a.b`, `[a b].c` or `a[0]`.
std::string_view take_path_part(std::string_view& path);
// The field that is called `path` or, failing that, lies at it; otherwise absent. Indexes count from 0.
Value value_at_path(Value record, std::string_view path);

}  // namespace penstock
