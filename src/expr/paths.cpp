#include "expr/paths.h"

#include <algorithm>

#include "data/convert.h"
#include "data/nested.h"

namespace penstock {

int64_t item_count(Value nested) {
  int64_t count = 0;
  for ([[maybe_unused]] const Value item : elements_of(nested)) ++count;
  return nested.type() == Type::record ? count / 2 : count;
}

Value element_at(Value array, int64_t index) {
  if (array.type() != Type::array || index < 0) return Value::absent();
  for (const Value element : elements_of(array)) {
    if (index-- == 0) return element;
  }
  return Value::absent();
}

std::string_view take_path_part(std::string_view& path) {
  const bool bracketed = path.starts_with('[');
  if (bracketed) path.remove_prefix(1);
  const std::string_view part = path.substr(0, path.find_first_of(bracketed ? "]" : ".["));
  path.remove_prefix(std::min(part.size() + (bracketed ? 1 : 0), path.size()));
  if (path.starts_with('.')) path.remove_prefix(1);
  return part;
}

Value value_at_path(Value record, std::string_view path) {
  Value value = field_of(record, path);
  if (!value.is_absent() || path.find_first_of(".[") == std::string_view::npos) return value;
  for (value = record; !path.empty() && !value.is_error();) {
    const std::string_view part = take_path_part(path);
    const Value index = value.type() == Type::array ? parse_number(part) : Value();
    value = index.type() == Type::integer ? element_at(value, index.as_integer()) : field_of(value, part);
  }
  return value;
}

}  // namespace penstock
