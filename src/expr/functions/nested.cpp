#include "data/nested.h"

#include "data/json_text.h"
#include "expr/define.h"
#include "expr/functions/families.h"
#include "expr/paths.h"

namespace penstock {
namespace {

Value array_length(Value array) {
  return array.type() == Type::array ? Value::integer(item_count(array)) : not_an_array();
}

Value array_element(Value array, int64_t index) {
  if (array.type() != Type::array) return not_an_array();
  const Value element = element_at(array, index);
  return element.is_null() ? Value() : element;
}

Value json_value(Value text, Workspace& workspace) {
  if (!text.is_textual()) return {};
  const Value parsed = parse_json(text.bytes(), workspace.arena(), workspace.limits().max_depth);
  return parsed.is_error() ? Value() : parsed;
}

}  // namespace

void add_nested(FunctionRegistry& functions) {
  functions.start_family("Arrays and records");
  functions.add(
      define({"GetArrayLength(array)", "The number of elements.", "GetArrayLength(JSON_PARSE('[5, 6]'))", "2"},
             [](Value array) { return array_length(array); }));
  functions.add(
      define({"GetArrayElement(array, index)", "The element at an index that counts from 0; NULL if there is none.",
              "GetArrayElement(JSON_PARSE('[5, 6]'), 1)", "6"},
             [](Value array, int64_t index) { return array_element(array, index); }));
  functions.add(define({"GetRecordPropertyValue(record, name)",
                        "The field of that name in any case; NULL if there is none. The name may be a path, such as "
                        "`a.b`, `a.[b c]` or `a[0]`.",
                        R"(GetRecordPropertyValue(JSON_PARSE('{"a": {"b": 1}}'), 'A.b'))", "1"},
                       [](Value record, std::string_view name) {
                         const Value found = value_at_path(record, name);
                         return found.is_null() ? Value() : found;
                       }));
  functions.add(define({"JSON_PARSE(text)", "The value that JSON text spells; NULL for anything else.",
                        R"(JSON_PARSE('{"a": [1, true]}'))", R"({"a":[1,true]})"},
                       [](Value text, Workspace& workspace) { return json_value(text, workspace); }));
}

}  // namespace penstock
