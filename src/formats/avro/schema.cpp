#include "formats/avro/schema.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/limits.h"
#include "data/json_text.h"
#include "data/nested.h"
#include "formats/avro/container.h"

namespace penstock::avro {
namespace {

using Meaning = Logical::Meaning;

// In the order of the enum.
constexpr std::string_view kind_names[] = {"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                           "string", "fixed",   "enum", "array", "map",   "record", "union"};

constexpr std::string_view other_types_key = "penstock.types";

struct TimeType {
  std::string_view name;
  Kind kind;
  Logical logical;
};
constexpr TimeType time_types[] = {
    {"date", Kind::int_, {Meaning::timestamp, TimeUnit::day}},
    {"time-millis", Kind::int_, {Meaning::time_of_day, TimeUnit::millisecond}},
    {"time-micros", Kind::long_, {Meaning::time_of_day, TimeUnit::microsecond}},
    {"timestamp-millis", Kind::long_, {Meaning::timestamp, TimeUnit::millisecond}},
    {"timestamp-micros", Kind::long_, {Meaning::timestamp, TimeUnit::microsecond}},
    {"timestamp-nanos", Kind::long_, {Meaning::timestamp, TimeUnit::nanosecond}},
};

Value required(Value object, std::string_view name, Type type) {
  const Value value = member(object, name);
  if (value.type() != type) throw Error::failure(fmt::format("a type or field lacks a proper \"{}\"", name));
  return value;
}

std::string_view optional_text(Value object, std::string_view name, std::string_view otherwise = {}) {
  const Value value = member(object, name);
  return value.is_textual() ? value.bytes() : otherwise;
}

std::string without_namespace(std::string_view name) { return std::string(name.substr(name.rfind('.') + 1)); }

std::vector<std::string> aliases_of(Value object) {
  std::vector<std::string> aliases;
  if (const Value list = member(object, "aliases"); list.type() == Type::array) {
    for (const Value alias : elements_of(list)) {
      if (alias.is_textual()) aliases.push_back(without_namespace(alias.bytes()));
    }
  }
  return aliases;
}

// A logical type that is unknown or invalid is ignored, as the specification demands.
Logical logical_type(Value json, const Node& node) {
  std::string_view name = optional_text(json, "logicalType");
  if (name == "decimal" && (node.kind == Kind::bytes || node.kind == Kind::fixed)) {
    const Value precision = member(json, "precision");
    const Value given = member(json, "scale");
    const int64_t scale = given.type() == Type::integer ? given.as_integer() : given.is_absent() ? 0 : -1;
    const bool valid = precision.type() == Type::integer && precision.as_integer() > 0 && scale >= 0 &&
                       scale <= std::min<int64_t>(precision.as_integer(), max_decimal_scale);
    if (!valid) return {};
    const auto digits = static_cast<int>(std::min<int64_t>(precision.as_integer(), INT32_MAX));
    return {.meaning = Meaning::decimal, .scale = static_cast<int>(scale), .precision = digits};
  }
  if (name == "uuid" && node.kind == Kind::fixed && node.size == 16) return {Meaning::uuid};
  if (name.starts_with("local-timestamp")) name.remove_prefix(name.find('-') + 1);
  const auto* time = std::ranges::find(time_types, name, &TimeType::name);
  return time != std::end(time_types) && time->kind == node.kind ? time->logical : Logical();
}

class Parser {
 public:
  explicit Parser(std::deque<Node>& nodes) : nodes_(nodes) {}

  const Node* parse(Value json, std::string_view space) {
    if (json.type() == Type::array) {
      Node& node = nodes_.emplace_back(Kind::union_);
      for (const Value branch : elements_of(json)) {
        if (branch.type() == Type::array) throw Error::failure("a union lies directly in another");
        node.children.push_back(parse(branch, space));
      }
      return &node;
    }
    const Value type = json.type() == Type::record ? member(json, "type") : json;
    if (type.is_nested()) return parse(type, space);
    if (!type.is_textual()) throw Error::failure("a type is missing");
    const auto* known = std::ranges::find(kind_names, type.bytes() == "error" ? "record" : type.bytes());
    const auto kind = static_cast<Kind>(known - kind_names);
    if (kind >= Kind::union_ || (kind > Kind::string && json.is_textual())) return find_named(type.bytes(), space);

    Node& node = nodes_.emplace_back(kind);
    if (kind == Kind::array || kind == Kind::map) {
      node.children = {parse(member(json, kind == Kind::array ? "items" : "values"), space)};
    } else if (kind > Kind::string) {
      parse_named(json, space, node);
    }
    node.logical = logical_type(json, node);
    return &node;
  }

 private:
  static std::string full_name(std::string_view name, std::string_view space) {
    return name.contains('.') || space.empty() ? std::string(name) : fmt::format("{}.{}", space, name);
  }

  const Node* find_named(std::string_view name, std::string_view space) const {
    auto found = named_.find(full_name(name, space));
    if (found == named_.end()) found = named_.find(std::string(name));
    if (found == named_.end()) throw Error::failure(fmt::format("the type '{:.100}' is not defined", name));
    return found->second;
  }

  void parse_named(Value json, std::string_view space, Node& node) {
    const std::string name =
        full_name(required(json, "name", Type::text).bytes(), optional_text(json, "namespace", space));
    if (name.size() > max_name_size) throw Error::failure("a type's name is over 1,000 bytes long");
    if (!named_.emplace(name, &node).second) throw Error::failure(fmt::format("'{}' is defined twice", name));
    node.name = without_namespace(name);
    node.aliases = aliases_of(json);
    if (node.kind == Kind::fixed) {
      node.size = static_cast<size_t>(required(json, "size", Type::integer).as_integer());
      if (node.size > INT32_MAX) throw Error::failure(fmt::format("the size of '{}' is impossible", name));
    } else if (node.kind == Kind::enum_) {
      for (const Value symbol : elements_of(required(json, "symbols", Type::array))) {
        if (!symbol.is_textual()) throw Error::failure(fmt::format("a symbol of '{}' is not text", name));
        node.symbols.emplace_back(symbol.bytes());
      }
      if (const Value symbol = member(json, "default"); symbol.is_textual()) node.default_symbol = symbol.bytes();
    } else {
      const std::string_view inner = std::string_view(name).substr(0, name.contains('.') ? name.rfind('.') : 0);
      for (const Value field : elements_of(required(json, "fields", Type::array))) {
        const std::string_view field_name = required(field, "name", Type::text).bytes();
        node.fields.push_back({std::string(field_name), std::string(optional_text(field, true_name_key, field_name)),
                               aliases_of(field), parse(member(field, "type"), inner), member(field, "default")});
      }
    }
  }

  static constexpr size_t max_name_size = 1000;

  std::deque<Node>& nodes_;
  std::map<std::string, const Node*> named_;
};

}  // namespace

Value member(Value object, std::string_view name) {
  if (object.type() != Type::record) return Value::absent();
  for (const Field& field : fields_of(object)) {
    if (field.name == name) return field.value;
  }
  return Value::absent();
}

std::string_view name_of(Kind kind) { return kind_names[static_cast<size_t>(kind)]; }

std::string schema_with_types(std::string_view json, const std::vector<std::string>& others) {
  return fmt::format(R"({{"{}":[{}],"type":{}}})", other_types_key, fmt::join(others, ","), json);
}

Schema::Schema(std::string_view json) {
  if (!is_valid_utf8(json)) throw Error::failure("it is not valid UTF-8");
  const Value parsed = parse_json(json, arena_, deepest_nesting);
  if (parsed.is_error()) throw Error::failure(fmt::format("it is not JSON: {}", parsed.reason()));
  Parser parser(nodes_);
  if (const Value others = member(parsed, other_types_key); others.type() == Type::array) {
    for (const Value other : elements_of(others)) parser.parse(other, {});
  }
  root_ = parser.parse(parsed, {});
  if (root_->kind == Kind::record) return;
  Node& record = nodes_.emplace_back(Kind::record);
  record.fields.push_back({.name = "value", .true_name = "value", .type = root_});
  root_ = &record;
}

}  // namespace penstock::avro
