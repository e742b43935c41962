#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "data/compare.h"
#include "data/nested.h"
#include "expr/define.h"
#include "expr/paths.h"
#include "lang/dataflow/library.h"

namespace penstock::dataflow {
namespace {

bool is_array(Value value) { return value.type() == Type::array; }
Value not_nested() { return Value::error("the value is not an array or map"); }
Value null_if_absent(Value value) { return value.is_null() ? Value() : value; }

constexpr auto array_of = [](Rest elements, Workspace& out) {
  for (const Value element : elements) out.add(element);
  return out.array();
};

constexpr auto item_at = [](Value nested, Value key, Arena& arena) {
  if (!nested.is_nested()) return not_nested();
  key = is_array(nested) ? to_integer(key) : to_text(key, arena);
  if (key.is_error()) return key;
  if (is_array(nested))
    return key.as_integer() < 1 ? Value() : null_if_absent(element_at(nested, key.as_integer() - 1));
  for (const Field& field : fields_of(nested)) {
    if (field.name == key.bytes()) return field.value;
  }
  return Value();
};

// Of an array, the array of its elements' members.
constexpr auto member = [](Value nested, std::string_view name, Workspace& out) {
  if (!is_array(nested)) return null_if_absent(field_of(nested, name));
  for (const Value element : elements_of(nested)) out.add(field_of(element, name));
  return out.array();
};

constexpr auto is_in = [](Value array, Value wanted) {
  if (!is_array(array)) return not_an_array();
  for (const Value element : elements_of(array)) {
    if (!element.is_null() && equal(element, wanted)) return Value::boolean(true);
  }
  return Value::boolean(false);
};

constexpr auto slice_of = [](Value array, int64_t start, std::optional<int64_t> count, Workspace& out) {
  if (!is_array(array)) return not_an_array();
  int64_t to_skip = start < 0 ? item_count(array) + start : start - 1;
  int64_t to_take = to_skip < 0 ? 0 : count.value_or(INT64_MAX);
  for (const Value element : elements_of(array)) {
    if (to_take <= 0) break;
    if (to_skip-- > 0) continue;
    out.add(element);
    --to_take;
  }
  return out.array();
};

void add_flattened(Value value, size_t levels, Workspace& out) {
  if (levels == 0 || !is_array(value)) return out.add(value);
  for (const Value element : elements_of(value)) add_flattened(element, levels - 1, out);
}

constexpr auto flatten = [](Value first, Rest others, Workspace& out) {
  const bool has_flag = !others.empty() && others.back().type() == Type::boolean;
  const size_t levels = has_flag && others.back().is_true() ? SIZE_MAX : 2;
  add_flattened(first, levels, out);
  for (const Value other : others.first(others.size() - size_t{has_flag})) {
    if (other.is_null()) return Value();
    add_flattened(other, levels, out);
  }
  return out.array();
};

// Tells values apart as grouping does.
class ValueSet {
 public:
  void clear() { keys_.clear(); }
  bool insert(Value value, Arena& arena) { return keys_.insert(arena.copy(key_of(value))).second; }
  bool erase(Value value) { return keys_.erase(key_of(value)) > 0; }

 private:
  std::string_view key_of(Value value) {
    key_.clear();
    append_group_key(key_, value);
    return key_.view();
  }

  absl::flat_hash_set<std::string_view> keys_;
  Buffer key_;
};

enum class SetOperation : uint8_t { either, both, first_only };

Value combine(SetOperation operation, Value a, Value b, ValueSet& set, Workspace& out) {
  if (!is_array(a) || !is_array(b)) return not_an_array();
  set.clear();
  if (operation != SetOperation::either) {
    for (const Value element : elements_of(b)) set.insert(element, out.arena());
  }
  for (const Value element : elements_of(a)) {
    if (operation == SetOperation::both ? set.erase(element) : set.insert(element, out.arena())) out.add(element);
  }
  if (operation == SetOperation::either) {
    for (const Value element : elements_of(b)) {
      if (set.insert(element, out.arena())) out.add(element);
    }
  }
  return out.array();
}

Function set_function(FunctionInfo info, SetOperation operation) {
  return define(std::move(info), [operation, set = ValueSet()](Value a, Value b, Workspace& out) mutable {
    return combine(operation, a, b, set, out);
  });
}

// Of two entries with one key, the map has the place of the first and the value of the last.
class MapBuilder {
 public:
  void add(Value key, Value value, Arena& arena) {
    key = key.is_null() ? Value::error("the key of a map is null") : to_text(key, arena);
    if (key.is_error()) {
      entries_.push_back({"", key});
      return;
    }
    const auto [place, is_new] = places_.try_emplace(key.bytes(), entries_.size());
    if (is_new) entries_.push_back({key.bytes()});
    entries_[place->second].value = value;
  }

  Value finish(Workspace& out) {
    for (const Field& entry : entries_) out.add(entry.name, entry.value);
    entries_.clear();
    places_.clear();
    return out.record();
  }

 private:
  std::vector<Field> entries_;
  absl::flat_hash_map<std::string_view, size_t> places_;
};

class Associate {
 public:
  explicit Associate(const CallSite& site) {
    if (site.constants.size() % 2 != 0) throw Error::authoring("associate takes a value after each key");
  }
  Value operator()(Rest items, Workspace& out) {
    for (size_t i = 0; i < items.size(); i += 2) map_.add(items[i], items[i + 1], out.arena());
    return map_.finish(out);
  }

 private:
  MapBuilder map_;
};

Function key_values(FunctionInfo info) {
  return define(std::move(info), [map = MapBuilder()](Value keys, Value values, Workspace& out) mutable {
    if (!is_array(keys) || !is_array(values)) return not_an_array();
    if (item_count(keys) != item_count(values)) return Value::error("the keys and the values differ in number");
    NestedItems<Value> value = elements_of(values);
    for (const Value key : elements_of(keys)) {
      map.add(key, *value, out.arena());
      ++value;
    }
    return map.finish(out);
  });
}

}  // namespace

void add_collections(Library& library) {
  library.start_family("Arrays and maps");
  library.add(define({"$member"}, member));
  library.add(define({"array(value, ...)", "`[a, b]`", "array(1, 'a')", R"([1,"a"])"}, array_of));
  library.add(define<Associate>({"associate(key, value, ...)", "The map `[key -> value]`. Keys become strings.",
                                 "['a' -> 1, 2 -> 3]", R"({"a":1,"2":3})"}));
  library.add(key_values({"keyValues(keys, values)", "A map from two arrays.", "keyValues(['a'], [1])", R"({"a":1})"}));
  library.add(define(
      {"at(collection, key)", "`a[i]`, counting from 1, or `m[key]`. Null if there is none.", "at([5, 6], 2)", "6"},
      item_at));
  library.add(define({"size(collection)", "The number of elements or entries.", "size([5, 6])", "2"}, [](Value nested) {
    return nested.is_nested() ? Value::integer(item_count(nested)) : not_nested();
  }));
  library.add(define({"in(array, value)", "Whether the array holds it.", "in([5, 6], 6)", "true"}, is_in));
  library.add(
      define({"slice(array, start[, count])", "The elements from a position on. A negative one counts from the end.",
              "slice([5, 6, 7, 8], 2, 2)", "[6,7]"},
             slice_of));
  library.add(define({"distinct(array)", "Without repeats.", "distinct([5, 6, 5])", "[5,6]"},
                     [set = ValueSet()](Value array, Workspace& out) mutable {
                       return combine(SetOperation::either, array, out.array(), set, out);
                     }));
  library.add(set_function({"union(a, b)", "What is in either, without repeats.", "union([5, 6], [6, 7])", "[5,6,7]"},
                           SetOperation::either));
  library.add(set_function({"intersect(a, b)", "What is in both, without repeats.", "intersect([5, 6], [6, 7])", "[6]"},
                           SetOperation::both));
  library.add(
      set_function({"except(a, b)", "What is only in the first, without repeats.", "except([5, 6], [6, 7])", "[5]"},
                   SetOperation::first_only));
  library.add(
      define({"flatten(array, ...[, deep])", "One array of the inner arrays' elements; with `true`, at any depth.",
              "flatten([[1, [2]], [3]])", "[1,[2],3]"},
             flatten));
}

}  // namespace penstock::dataflow
