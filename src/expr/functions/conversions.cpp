#include "data/compare.h"
#include "data/long_integer.h"
#include "data/nested.h"
#include "expr/define.h"
#include "expr/functions/families.h"

namespace penstock {

// What casts and the binder's own rewrites lower to.
void add_conversions(FunctionRegistry& functions) {
  functions.add(define({"$bigint"}, [](int64_t value) { return Value::integer(value); }));
  functions.add(define({"$float"}, [](double value) { return Value::real(value); }));
  functions.add(define({"$number"}, [](Number value) -> Value { return value; }));
  functions.add(define({"$bit"}, [](bool value) { return Value::boolean(value); }));
  functions.add(define({"$datetime"}, [](Instant value) { return Value::time(value.time); }));
  functions.add(define({"$nvarchar"}, [](std::string_view value) { return Value::text(value); }));
  functions.add(define({"$record"}, [](Value value) {
    return value.type() == Type::record ? value : Value::error("the value is not a record");
  }));
  functions.add(define({"$array"}, [](Value value) {
    return value.type() == Type::array ? value : Value::error("the value is not an array");
  }));
  functions.add(define({"$as_spelled"}, [](Value value) {
    return value.has_bytes() ? keep_long_integer(as_spelled(value), value.bytes()) : value;
  }));

  functions.add(define({"$try"}, [](Fallible value) -> Value { return value.is_error() ? Value() : value; }));
  functions.add(define({"$declared"}, [](Nullable value) -> Value {
    return value.is_absent() ? Value::error("the row lacks this declared field") : value;
  }));
  functions.add(define({"$event_time"}, [](Nullable value) {
    return value.is_null() ? Value::error("the row has no time") : to_time(value);
  }));
  functions.add(define({"$field"}, [](Nullable record, std::string_view name) { return field_of(record, name); }));
  functions.add(define({"$prefixed"}, [name = Buffer()](Value record, std::string_view prefix, Workspace& out) mutable {
    for (const Field& field : fields_of(record)) {
      name.clear();
      name.append(prefix);
      name.append(field.name);
      out.add(name.view(), field.value);
    }
    return out.record();
  }));
  functions.add(define({"$group_key"}, [key = Buffer()](Value value, Arena& arena) mutable {
    key.clear();
    append_group_key(key, value);
    return Value::of_bytes(Type::binary, arena.copy(key.view()));
  }));
  functions.add(define({"$first_present"},
                       [](Nullable first, Nullable second) -> Value { return first.is_absent() ? second : first; }));
}

}  // namespace penstock
