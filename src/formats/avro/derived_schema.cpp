#include "formats/avro/derived_schema.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/limits.h"
#include "data/json_text.h"
#include "data/nested.h"
#include "formats/avro/container.h"
#include "formats/typed/column_type.h"

namespace penstock::avro {
namespace {

constexpr std::string_view root_name = "Row";
constexpr std::string_view derived_key = "penstock.derived";

std::optional<ScalarType> type_for(Value value) {
  if (value.is_null() || value.is_error()) return std::nullopt;
  if (!value.is_nested()) return natural_type(value);
  return ScalarType{value.type() == Type::array ? Kind::array : Kind::record};
}

std::string scalar_json(const ScalarType& type) {
  const std::string_view kind = name_of(type.kind);
  if (type.logical.meaning == Logical::Meaning::none) return fmt::format(R"("{}")", kind);
  const std::string logical =
      type.logical.meaning == Logical::Meaning::decimal
          ? fmt::format(R"("decimal","precision":{},"scale":{})", type.logical.precision, type.logical.scale)
          : std::string(type.kind == Kind::int_ ? R"("date")" : R"("timestamp-micros")");
  return fmt::format(R"({{"type":"{}","logicalType":{}}})", kind, logical);
}

}  // namespace

std::optional<DerivedSchema> DerivedSchema::from_json(std::string_view json) {
  Arena arena;
  if (!member(parse_json(json, arena, deepest_nesting), derived_key).is_true()) return std::nullopt;
  DerivedSchema derived;
  const Schema schema(json);
  return derived.restore(derived.root_, schema.root()) ? std::optional(std::move(derived)) : std::nullopt;
}

bool DerivedSchema::restore(Branch& branch, const Node& node) {
  branch.type = {node.kind, node.logical};
  const auto add_part = [&](const std::string& name, const Node& choices) {
    if (++parts_ > max_parts || choices.kind != Kind::union_) return false;
    Part& part = branch.parts.emplace_back(name);
    return std::ranges::all_of(choices.children, [&](const Node* choice) {
      return choice->kind == Kind::null || restore(part.branches.emplace_back(), *choice);
    });
  };
  if (node.kind == Kind::array) return add_part({}, *node.children[0]);
  if (node.kind != Kind::record) return node.kind <= Kind::string;
  return std::ranges::all_of(node.fields,
                             [&](const Node::Field& field) { return add_part(field.true_name, *field.type); });
}

bool DerivedSchema::widen(std::span<const std::string> names, std::span<const Value> values) {
  const auto field = [](const std::string& name, Value value) { return Field{name, value}; };
  widen_record(root_, std::views::zip_transform(field, names, values));
  return parts_ <= max_parts;
}

template <class Fields>
void DerivedSchema::widen_record(Branch& record, Fields fields) {
  std::vector<bool> taken(record.parts.size());
  size_t place = SIZE_MAX;
  for (const Field& field : fields) {
    place = find_by_name(record.parts, &Part::name, field.name, place + 1, [&](size_t i) { return taken[i]; });
    if (place == record.parts.size()) {
      if (++parts_ > max_parts) return;
      record.parts.emplace_back(std::string(field.name));
      taken.push_back(false);
    }
    taken[place] = true;
    widen(record.parts[place], field.value);
  }
}

void DerivedSchema::widen(Part& part, Value value) {
  const std::optional<ScalarType> type = type_for(value);
  if (!type) return;
  auto branch = std::ranges::find(part.branches, type->kind, [](const Branch& known) { return known.type.kind; });
  if (branch == part.branches.end()) branch = part.branches.insert(branch, {*type});
  if (type->kind == Kind::record) return widen_record(*branch, fields_of(value));
  if (type->kind != Kind::array) return;
  if (branch->parts.empty()) {
    ++parts_;
    branch->parts.emplace_back();
  }
  for (const Value element : elements_of(value)) widen(branch->parts[0], element);
}

std::string DerivedSchema::json() const {
  Buffer out;
  write(out, root_, std::string(root_name));
  return std::string(out.view());
}

// Records are named by their path, so that they keep their names as others are added.
void DerivedSchema::write(Buffer& out, const Branch& branch, const std::string& name) {
  if (branch.type.kind == Kind::array) {
    out.append(R"({"type":"array","items":)");
    write(out, branch.parts[0], name + ".Item");
    return out.put('}');
  }
  if (branch.type.kind != Kind::record) return out.append(scalar_json(branch.type));
  out.append(fmt::format(R"({{"type":"record","name":"{}",)", name));
  if (name == root_name) out.append(fmt::format(R"("{}":true,)", derived_key));
  out.append(R"("fields":[)");
  std::set<std::string> taken;
  for (const Part& field : branch.parts) {
    const std::string field_name = begin_nullable_field(out, field.name, taken);
    write(out, field, fmt::format("{}.Of_{}", name, field_name));
    out.put('}');
  }
  out.append("]}");
}

void DerivedSchema::write(Buffer& out, const Part& part, const std::string& name) {
  out.append(R"(["null")");
  for (const Branch& branch : part.branches) {
    out.put(',');
    write(out, branch, name);
  }
  out.put(']');
}

}  // namespace penstock::avro
