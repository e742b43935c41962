#include "formats/typed/column_type.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <charconv>
#include <cmath>
#include <limits>
#include <ranges>

#include "base/units.h"
#include "data/convert.h"
#include "data/nested.h"
#include "formats/typed/stored_values.h"

namespace penstock {
namespace {

enum Trait : uint32_t {
  is_boolean = 1 << 0,
  is_integer = 1 << 1,
  is_real32 = 1 << 2,
  is_real = 1 << 3,
  is_decimal = 1 << 4,
  is_date = 1 << 5,
  is_time = 1 << 6,
  is_text = 1 << 7,
  is_binary = 1 << 8,
  is_array = 1 << 9,
  is_record = 1 << 10,
  not_as_real = 1 << 11,
  not_as_decimal = 1 << 12,
  not_as_microseconds = 1 << 13,
  not_as_nanoseconds = 1 << 14,
};

// Values of different families never share a column.
struct Family {
  uint32_t traits;
  std::string_view name;
  ColumnType::Kind kind;
};
constexpr Family families[] = {
    {is_boolean, "booleans", ColumnType::Kind::boolean},
    {is_integer | is_real32 | is_real | is_decimal, "numbers", ColumnType::Kind::real},
    {is_date | is_time, "times", ColumnType::Kind::date},
    {is_text, "text", ColumnType::Kind::text},
    {is_binary, "bytes", ColumnType::Kind::binary},
    {is_array, "arrays", ColumnType::Kind::array},
    {is_record, "records", ColumnType::Kind::record},
};

using Places = std::bitset<ColumnType::max_parts + 1>;

// The digits of a number between its leading and its trailing zeros, with any point that lies among them.
std::string_view significant(std::string_view number) {
  number = number.substr(0, number.find_first_of("eE"));
  number = number.substr(0, number.find_last_not_of("0.") + 1);
  return number.substr(std::min(number.find_first_not_of("-0."), number.size()));
}

size_t count_digits(std::string_view digits) { return digits.size() - (digits.contains('.') ? 1 : 0); }

// Whether the nearest float is written with the same digits: in its shortest form, or to the given places.
bool survives_as_real(std::string_view number, std::string_view digits, auto... places) {
  const Value parsed = parse_number(number);
  if (parsed.is_null()) return false;
  std::array<char, 40> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), as_double(parsed), std::chars_format::scientific, places...).ptr;
  const auto undotted = [](std::string_view all) { return all | std::views::filter(is_digit); };
  return std::ranges::equal(undotted(digits), undotted(significant({text.data(), end})));
}

uint32_t time_traits(Time time) {
  constexpr Duration nanosecond_reach = std::numeric_limits<int64_t>::max() / 100;
  return (time % one_microsecond != 0 ? not_as_microseconds : 0U) |
         (std::abs(time - unix_epoch) > nanosecond_reach ? not_as_nanoseconds : 0U);
}

}  // namespace

ColumnType::Seen ColumnType::Seen::of(Value value) {
  constexpr int integer_digits = 19;
  switch (value.type()) {
    case Type::boolean: return {is_boolean};
    case Type::integer: return {is_integer | (is_small(value.as_integer()) ? 0U : not_as_real), integer_digits};
    case Type::real32: return {is_real32 | not_as_decimal};
    case Type::real: return {is_real | not_as_decimal};
    case Type::numeral:
    case Type::decimal: return of_spelled_number(value);
    case Type::date: return {is_date | time_traits(value.as_time())};
    case Type::time: return {is_time | time_traits(value.as_time())};
    case Type::text:
    case Type::cell: return {is_text};
    case Type::binary: return {is_binary};
    case Type::array: return {is_array};
    case Type::record: return {is_record};
    case Type::null:
    case Type::error:
    case Type::raw_row: break;
  }
  return {};
}

ColumnType::Seen ColumnType::Seen::of_spelled_number(Value value) {
  const std::string_view number = value.bytes().substr(value.bytes().starts_with('-') ? 1 : 0);
  const bool has_exponent = std::ranges::any_of(number, [](char c) { return c > '9'; });
  const size_t point = std::min(number.find('.'), number.size());
  Seen seen{value.type() == Type::decimal ? is_decimal : is_real};
  if (has_exponent || number.size() > stored_decimal_digits + 2) {
    seen.traits |= not_as_decimal;
  } else {
    seen.whole_digits = number.starts_with('0') ? 0 : static_cast<int>(point);
    seen.scale = static_cast<int>(number.size() - std::min(point + 1, number.size()));
    if (number.size() <= std::numeric_limits<double>::digits10) return seen;
  }
  const std::string_view digits = significant(number);
  const auto count = static_cast<int>(count_digits(digits));
  if (count > std::numeric_limits<double>::max_digits10 || (!has_exponent && point == number.size())) {
    seen.traits |= not_as_real;
  } else if (count > 0 && !survives_as_real(number, digits)) {
    // Some programs print a float with more digits than it needs.
    seen.traits |= survives_as_real(number, digits, count - 1) ? not_as_decimal : not_as_real;
  }
  return seen;
}

bool ColumnType::Seen::includes(const Seen& other) const {
  return (other.traits & ~traits) == 0 && other.whole_digits <= whole_digits && other.scale <= scale;
}

bool ColumnType::covers_other(Value value) const {
  if (!seen_.includes(Seen::of(value))) return false;
  if (value.type() == Type::array) {
    for (const Value element : elements_of(value)) {
      if (!children_[0].covers(element)) return false;
    }
  } else if (value.type() == Type::record) {
    Places taken;
    size_t place = SIZE_MAX;
    for (const Field& field : fields_of(value)) {
      place = find_column(children_, field.name, place + 1, [&](size_t i) { return taken[i]; });
      if (place == children_.size() || !children_[place].covers(field.value)) return false;
      taken[place] = true;
    }
  }
  return true;
}

bool ColumnType::covers(const ColumnType& other) const {
  if (!seen_.includes(other.seen_)) return false;
  Places taken;
  size_t place = SIZE_MAX;
  return std::ranges::all_of(other.children_, [&](const ColumnType& child) {
    place = find_column(children_, child.name_, place + 1, [&](size_t i) { return taken[i]; });
    taken[place] = true;
    return place < children_.size() && children_[place].name_ == child.name_ && children_[place].covers(child);
  });
}

std::string ColumnType::widen(Value value) { return widen(value, parts_); }

std::string ColumnType::widen(Value value, size_t& parts) {
  const Seen seen = Seen::of(value);
  seen_ = {seen_.traits | seen.traits, std::max(seen_.whole_digits, seen.whole_digits),
           std::max(seen_.scale, seen.scale)};
  std::string problem = choose_kind();
  const auto widen_child = [&](size_t place, std::string_view name, Value child) {
    if (place == children_.size()) {
      if (++parts > max_parts) return fmt::format("has over {} fields within it", format_count(max_parts));
      children_.emplace_back(name);
    }
    return children_[place].widen(child, parts);
  };
  if (problem.empty() && value.type() == Type::array) {
    problem = widen_child(0, {}, Value());
    for (const Value element : elements_of(value)) {
      if (problem.empty()) problem = widen_child(0, {}, element);
    }
  } else if (problem.empty() && value.type() == Type::record) {
    Places taken;
    size_t place = SIZE_MAX;
    for (const Field& field : fields_of(value)) {
      place = find_column(children_, field.name, place + 1, [&](size_t i) { return taken[i]; });
      problem = widen_child(place, field.name, field.value);
      if (!problem.empty())
        return parts > max_parts ? problem : fmt::format("has a field '{}' that {}", field.name, problem);
      taken[place] = true;
    }
  }
  return problem;
}

std::string ColumnType::choose_kind() {
  const auto has = [&](uint32_t traits) { return (seen_.traits & traits) != 0; };
  const Family* found = nullptr;
  for (const Family& family : families) {
    if (!has(family.traits)) continue;
    if (found != nullptr) return fmt::format("holds both {} and {}", found->name, family.name);
    found = &family;
  }
  kind_ = found == nullptr ? Kind::null : found->kind;
  if (kind_ == Kind::real) {
    const bool as_decimal = !has(not_as_decimal) && seen_.whole_digits + seen_.scale <= stored_decimal_digits;
    if (!has(is_real32 | is_real | is_decimal)) {
      kind_ = Kind::integer;
    } else if (!has(is_integer | is_real | is_decimal)) {
      kind_ = Kind::real32;
    } else if (as_decimal && (has(not_as_real) || !has(is_real))) {
      kind_ = Kind::decimal;
    } else if (has(not_as_real)) {
      return "holds numbers that neither a float nor a decimal of 38 digits keeps exactly";
    }
  } else if (has(is_time)) {
    if (has(not_as_microseconds) && has(not_as_nanoseconds)) {
      return "needs nanoseconds, which reach only from the year 1678 to 2261";
    }
    kind_ = has(not_as_microseconds) ? Kind::nanoseconds : Kind::microseconds;
  }
  return {};
}

bool ColumnType::stored_like(const ColumnType& other) const {
  return kind_ == other.kind_ && (kind_ != Kind::decimal || scale() == other.scale()) &&
         std::ranges::equal(children_, other.children_, &ColumnType::stored_like);
}

void ColumnType::spread(Value record, std::span<Value> out) const {
  std::ranges::fill(out, Value::absent());
  if (record.type() != Type::record) return;
  size_t place = SIZE_MAX;
  for (const Field& field : fields_of(record)) {
    place = find_column(children_, field.name, place + 1, [&](size_t i) { return !out[i].is_absent(); });
    out[place] = field.value.is_null() ? Value() : field.value;
  }
}

}  // namespace penstock
