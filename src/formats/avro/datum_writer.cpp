#include "formats/avro/datum_writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "data/convert.h"
#include "data/nested.h"
#include "expr/paths.h"
#include "formats/avro/container.h"
#include "formats/avro/resolution.h"
#include "formats/avro/scalars.h"
#include "formats/typed/column_type.h"

namespace penstock::avro {
namespace {

// Unions of records within one another could otherwise be tried in exponentially many ways.
constexpr size_t max_retries = 100'000;

bool is_missing(Value value) { return value.is_null() || value.is_error(); }

// Whether the type is of the value's sort: null, array, record, or any other.
bool has_form_of(const Node& type, Value value) {
  if (is_missing(value)) return type.kind == Kind::null;
  if (value.type() == Type::array) return type.kind == Kind::array;
  if (value.type() == Type::record) return type.kind == Kind::record || type.kind == Kind::map;
  return type.kind != Kind::null && type.kind < Kind::array;
}

std::string describe(const Node& type) {
  if (type.kind == Kind::union_) {
    return fmt::to_string(
        fmt::join(type.children | std::views::transform([](const Node* branch) { return describe(*branch); }), " or "));
  }
  switch (type.logical.meaning) {
    case Logical::Meaning::decimal: return fmt::format("decimal({}, {})", type.logical.precision, type.logical.scale);
    case Logical::Meaning::timestamp: return type.logical.unit == TimeUnit::day ? "date" : "timestamp";
    case Logical::Meaning::time_of_day: return "time of day";
    case Logical::Meaning::uuid: return "uuid";
    case Logical::Meaning::none: break;
  }
  return fmt::format("{}{}{}", name_of(type.kind), type.name.empty() ? "" : " ", type.name);
}

}  // namespace

bool DatumWriter::write(const HeaderPtr& header, std::span<const Value> values, Buffer& out) {
  if (header != header_) {
    header_ = header;
    places_.clear();
    std::vector<bool> taken(root_.fields.size() + 1);
    size_t place = SIZE_MAX;
    for (const std::string& name : header->names()) {
      place = find_by_name(root_.fields, &Node::Field::true_name, name, place + 1, [&](size_t i) { return taken[i]; });
      taken[place] = true;
      places_.push_back(place);
    }
  }
  arena_.reset();
  retries_ = 0;
  const std::span<Value> slots = empty_slots(root_);
  for (size_t i = 0; i < values.size(); ++i) {
    if (places_[i] < slots.size()) {
      slots[places_[i]] = values[i];
    } else if (!may_leave_out(header->names()[i], values[i])) {
      return false;
    }
  }
  return put_fields(root_, slots, out);
}

std::string DatumWriter::problem() const {
  return fmt::format("'{:.200}' {}", fmt::to_string(fmt::join(path_ | std::views::reverse, ".")), problem_);
}

bool DatumWriter::put(const Node& type, Value value, Buffer& out) {
  if (type.kind == Kind::union_) return put_branch(type, value, out);
  if (!has_form_of(type, value)) return refuse(type, value);
  if (type.kind == Kind::null) return true;
  if (type.kind == Kind::record) return put_record(type, value, out);
  if (value.is_nested()) return put_items(type, value, out);
  return put_scalar(out, type, value, arena_) || refuse(type, value);
}

bool DatumWriter::put_branch(const Node& type, Value value, Buffer& out) {
  const size_t start = out.size();
  const bool is_scalar = !is_missing(value) && !value.is_nested();
  bool tried = false;
  for (const Fit fit : {Fit::natural, Fit::converted}) {
    for (size_t branch = 0; branch < type.children.size(); ++branch) {
      const Node& child = *type.children[branch];
      if (!has_form_of(child, value) || (is_scalar && is_natural(child, value) != (fit == Fit::natural))) continue;
      if (std::exchange(tried, true) && !is_scalar && ++retries_ > max_retries) return false;
      put_zigzag(out, static_cast<int64_t>(branch));
      if (put(child, value, out)) return true;
      out.resize(start);
    }
    if (!is_scalar || fit == fit_) break;
  }
  return tried && !is_scalar ? false : refuse(type, value);
}

bool DatumWriter::put_record(const Node& type, Value record, Buffer& out) {
  const std::span<Value> slots = empty_slots(type);
  const auto taken = [&](size_t i) { return !slots[i].is_absent(); };
  size_t place = SIZE_MAX;
  for (const Field& field : fields_of(record)) {
    place = find_by_name(type.fields, &Node::Field::true_name, field.name, place + 1, taken);
    if (place < slots.size()) {
      slots[place] = field.value;
    } else if (!may_leave_out(field.name, field.value)) {
      return false;
    }
  }
  return put_fields(type, slots, out);
}

bool DatumWriter::put_items(const Node& type, Value nested, Buffer& out) {
  if (const int64_t count = item_count(nested); count > 0) put_zigzag(out, count);
  if (type.kind == Kind::array) {
    for (const Value element : elements_of(nested)) {
      if (!put(*type.children[0], element, out)) return false;
    }
  } else {
    for (const Field& entry : fields_of(nested)) {
      put_sized(out, entry.name);
      if (!put(*type.children[0], entry.value, out)) return false;
    }
  }
  put_zigzag(out, 0);
  return true;
}

bool DatumWriter::put_fields(const Node& type, std::span<const Value> slots, Buffer& out) {
  for (size_t i = 0; i < slots.size(); ++i) {
    const Node::Field& field = type.fields[i];
    const bool takes_default = slots[i].is_absent() && !field.default_json.is_absent();
    if (takes_default ? put_default(field.default_json, *field.type, out, 0) || refuse(*field.type, slots[i])
                      : put(*field.type, slots[i], out)) {
      continue;
    }
    path_.push_back(field.true_name);
    return false;
  }
  return true;
}

std::span<Value> DatumWriter::empty_slots(const Node& type) {
  const std::span<Value> slots(arena_.allocate<Value>(type.fields.size()), type.fields.size());
  std::ranges::fill(slots, Value::absent());
  return slots;
}

bool DatumWriter::may_leave_out(std::string_view name, Value value) {
  if (is_missing(value) && fit_ == Fit::converted) return true;
  problem_ = "is not in the Avro schema";
  path_ = {std::string(name)};
  return false;
}

bool DatumWriter::refuse(const Node& type, Value value) {
  const std::string found = value.is_absent()   ? "is missing"
                            : is_missing(value) ? "is NULL"
                                                : fmt::format("has a {} value that does not fit", type_name(value));
  problem_ = fmt::format("{}, where the Avro schema wants {}", found, describe(type));
  path_.clear();
  return false;
}

}  // namespace penstock::avro
