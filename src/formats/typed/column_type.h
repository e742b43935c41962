#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "data/value.h"

namespace penstock {

// The narrowest type that holds exactly all the values seen in a column. It does not depend on their order, though
// the order of a record's fields does.
class ColumnType {
 public:
  enum class Kind : uint8_t {
    null,
    boolean,
    integer,
    real32,
    real,
    decimal,
    date,
    microseconds,
    nanoseconds,
    text,
    binary,
    array,
    record
  };
  // The fields and arrays within one column, at all depths.
  static constexpr size_t max_parts = 2000;

  explicit ColumnType(std::string_view name = {}) : name_(name) {}

  const std::string& name() const { return name_; }
  Kind kind() const { return kind_; }
  int scale() const { return seen_.scale; }
  // An array's one element, or a record's fields.
  const std::vector<ColumnType>& children() const { return children_; }

  // Whether `widen` would change nothing.
  bool covers(Value value) const {
    if (value.is_textual()) return kind_ == Kind::text;
    if (value.type() == Type::integer && kind_ == Kind::integer && is_small(value.as_integer())) return true;
    return covers_other(value);
  }
  // Whether it covers all that `other` does. It may say no although it does.
  bool covers(const ColumnType& other) const;
  // Empty, or what keeps any type from holding this value too, as the end of a sentence. Then it is left spoiled.
  std::string widen(Value value);
  // Whether files declare the two alike.
  bool stored_like(const ColumnType& other) const;

  // Puts the fields of a record that it covers in the places of `children`, and NULL in the others.
  void spread(Value record, std::span<Value> out) const;

 private:
  // What values have been, and the digits that they need as decimals.
  struct Seen {
    uint32_t traits = 0;
    int whole_digits = 0;
    int scale = 0;

    static Seen of(Value value);
    static Seen of_spelled_number(Value value);
    bool includes(const Seen& other) const;
  };

  // Whether a 64-bit float holds it, and all smaller ones.
  static bool is_small(int64_t integer) { return integer >= -(int64_t{1} << 53) && integer <= int64_t{1} << 53; }
  bool covers_other(Value value) const;
  std::string widen(Value value, size_t& parts);
  std::string choose_kind();

  std::string name_;
  Kind kind_ = Kind::null;
  Seen seen_;
  std::vector<ColumnType> children_;
  size_t parts_ = 0;
};

// The place for a field among columns; their count if there is none. Names ignore case, but one that is spelled alike
// is preferred. `guess` is tried first, and `taken` tells the places of the row's other fields.
template <class Columns, class NameOf, class Taken>
size_t find_by_name(const Columns& columns, NameOf name_of, std::string_view name, size_t guess, Taken taken) {
  const auto name_at = [&](size_t i) -> const std::string& { return std::invoke(name_of, columns[i]); };
  if (guess < columns.size() && name_at(guess) == name && !taken(guess)) return guess;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (name_at(i) == name && !taken(i)) return i;
  }
  size_t i = 0;
  while (i < columns.size() && (taken(i) || !same_name(name_at(i), name))) ++i;
  return i;
}

template <class Taken>
size_t find_column(std::span<const ColumnType> columns, std::string_view name, size_t guess, Taken taken) {
  return find_by_name(columns, &ColumnType::name, name, guess, taken);
}

}  // namespace penstock
