#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "formats/typed/stored_values.h"

namespace penstock::avro {

enum class Kind : uint8_t {
  null,
  boolean,
  int_,
  long_,
  float_,
  double_,
  bytes,
  string,
  fixed,
  enum_,
  array,
  map,
  record,
  union_
};

std::string_view name_of(Kind kind);

// Of a JSON object; absent if there is none. Unlike those of a row's fields, these names keep their case.
Value member(Value object, std::string_view name);

struct Logical {
  enum class Meaning : uint8_t { none, decimal, timestamp, time_of_day, uuid };
  Meaning meaning = Meaning::none;
  TimeUnit unit = TimeUnit::day;
  int scale = 0;
  int precision = 0;
};

// One type of a schema. Types may refer to each other in a circle.
struct Node {
  struct Field {
    std::string name;
    std::string true_name;  // What rows call it.
    std::vector<std::string> aliases;
    const Node* type = nullptr;
    Value default_json = Value::absent();
  };

  Kind kind = Kind::null;
  Logical logical;
  std::string name;  // Names and aliases are without their namespace, as resolution compares them.
  std::vector<std::string> aliases;
  size_t size = 0;
  std::vector<std::string> symbols;
  std::optional<std::string> default_symbol;
  std::vector<const Node*> children;  // The items, the values or the branches.
  std::vector<Field> fields;
};

// The JSON of a schema that also has the named types of others, each of which may use those before it.
std::string schema_with_types(std::string_view json, const std::vector<std::string>& others);

class Schema {
 public:
  // Throws an Error whose message reads as the end of a sentence.
  explicit Schema(std::string_view json);
  Schema(const Schema&) = delete;
  Schema& operator=(const Schema&) = delete;

  // A record. Any other type is put in one, as its field `value`.
  const Node& root() const { return *root_; }

 private:
  Arena arena_;
  std::deque<Node> nodes_;
  const Node* root_;
};

}  // namespace penstock::avro
