#pragma once

#include <iterator>
#include <string_view>

#include "base/arena.h"
#include "data/packing.h"
#include "data/value.h"

// Arrays and records. An array's bytes are its packed elements; a record's are each field's packed name and value.
namespace penstock {

struct Field {
  std::string_view name;
  Value value;
};

// For range loops over an array's Values or a record's Fields. It is its own iterator.
template <class Item>
class NestedItems {
 public:
  explicit NestedItems(Value nested) : rest_(nested.bytes()) { ++*this; }

  NestedItems begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return done_; }
  const Item& operator*() const { return item_; }
  NestedItems& operator++() {
    done_ = rest_.done();
    if (done_) return *this;
    if constexpr (std::is_same_v<Item, Field>) {
      item_.name = rest_.bytes();
      item_.value = rest_.value();
    } else {
      item_ = rest_.value();
    }
    return *this;
  }

 private:
  Unpacker rest_;
  Item item_;
  bool done_ = false;
};

inline NestedItems<Value> elements_of(Value array) { return NestedItems<Value>(array); }
inline NestedItems<Field> fields_of(Value record) { return NestedItems<Field>(record); }

// The field of that name in any case. Absent if there is none or `record` is no record; an error if there are two.
Value field_of(Value record, std::string_view name);

// Builds one array or record after another. An inner one needs a builder of its own.
class NestedBuilder {
 public:
  void add(Value element) { pack(items_, element); }
  void add(std::string_view name, Value value) {
    pack_bytes(items_, name);
    pack(items_, value);
  }
  Value finish_array(Arena& arena) { return finish(Type::array, arena); }
  Value finish_record(Arena& arena) { return finish(Type::record, arena); }

 private:
  Value finish(Type type, Arena& arena);

  Buffer items_;
};

}  // namespace penstock
