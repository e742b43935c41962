#include "data/json_types.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <string>
#include <utility>

#include "data/convert.h"
#include "data/nested.h"

namespace penstock {
namespace {

constexpr std::pair<Type, std::string_view> lost_types[] = {{Type::real, "double"},     {Type::real32, "float"},
                                                            {Type::time, "time"},       {Type::date, "date"},
                                                            {Type::decimal, "decimal"}, {Type::binary, "binary"}};

// An error if it does not fit.
Value converted(Value value, Type type, Arena& arena) {
  const Value misfit = Value::error("");
  if (type == Type::binary) {
    std::string bytes;
    if (!value.is_textual() || !absl::Base64Unescape(value.bytes(), &bytes)) return misfit;
    return Value::of_bytes(type, arena.copy(bytes));
  }
  if (type == Type::decimal) {
    if (value.type() == Type::integer) return make_decimal(value.as_integer(), 0, arena);
    const bool is_plain = value.type() == Type::numeral && value.bytes().find_first_of("eE") == std::string_view::npos;
    return is_plain ? Value::of_bytes(type, value.bytes()) : misfit;
  }
  const Value scalar = type == Type::time || type == Type::date ? to_time(value) : to_real(value);
  if (scalar.is_error() || scalar.is_null()) return scalar;
  if (type == Type::date) return Value::date(scalar.as_time());
  if (type != Type::real32) return scalar;
  const auto narrow = static_cast<float>(scalar.as_real());
  return checked_real(narrow).is_error() ? misfit : Value::real32(narrow);
}

}  // namespace

Value types_lost_in_json(Value value, Arena& arena) {
  NestedBuilder items;
  bool any = false;
  if (value.type() == Type::array) {
    for (const Value element : elements_of(value)) {
      const Value types = types_lost_in_json(element, arena);
      items.add(types);
      any |= !types.is_null();
    }
    return any ? items.finish_array(arena) : Value();
  }
  if (value.type() == Type::record) {
    for (const auto& [name, field] : fields_of(value)) {
      const Value types = types_lost_in_json(field, arena);
      if (!types.is_null()) items.add(name, types);
      any |= !types.is_null();
    }
    return any ? items.finish_record(arena) : Value();
  }
  const auto* lost = std::ranges::find(lost_types, value.type(), &std::pair<Type, std::string_view>::first);
  return lost == std::end(lost_types) ? Value() : Value::text(arena.copy(lost->second));
}

Value with_types(Value value, Value types, Arena& arena) {
  NestedBuilder items;
  if (value.type() == Type::array && types.type() == Type::array) {
    NestedItems<Value> next = elements_of(types);
    for (const Value element : elements_of(value)) {
      items.add(next == next.end() ? element : with_types(element, *next, arena));
      ++next;
    }
    return items.finish_array(arena);
  }
  if (value.type() == Type::record && types.type() == Type::record) {
    for (const auto& [name, field] : fields_of(value)) items.add(name, with_types(field, field_of(types, name), arena));
    return items.finish_record(arena);
  }
  if (!types.is_textual()) return value;
  const auto* lost = std::ranges::find(lost_types, types.bytes(), &std::pair<Type, std::string_view>::second);
  const Value typed = lost == std::end(lost_types) ? value : converted(value, lost->first, arena);
  return typed.is_error() ? value : typed;
}

}  // namespace penstock
