#include "data/nested.h"

#include <limits>

#include "base/text.h"

namespace penstock {

Value field_of(Value record, std::string_view name) {
  Value found = Value::absent();
  if (record.type() != Type::record) return found;
  for (const Field& field : fields_of(record)) {
    if (!same_name(field.name, name)) continue;
    if (!found.is_absent()) return Value::error("the record has two fields of that name");
    found = field.value.is_null() ? Value() : field.value;
  }
  return found;
}

Value NestedBuilder::finish(Type type, Arena& arena) {
  const bool fits = items_.size() <= std::numeric_limits<int32_t>::max();
  const Value built = fits ? Value::of_bytes(type, arena.copy(items_.view())) : Value::error("the value is over 2 GiB");
  items_.clear();
  return built;
}

}  // namespace penstock
