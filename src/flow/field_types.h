#pragma once

#include <optional>
#include <string_view>

#include "expr/expr.h"
#include "flow/options.h"

namespace penstock::flow {

enum class FieldType : uint8_t { string, integer, real, decimal, boolean, datetime, date, record, array };

template <>
inline constexpr Choices<FieldType> choices<FieldType> = {
    {"string", FieldType::string},   {"int", FieldType::integer},     {"float", FieldType::real},
    {"decimal", FieldType::decimal}, {"boolean", FieldType::boolean}, {"datetime", FieldType::datetime},
    {"date", FieldType::date},       {"record", FieldType::record},   {"array", FieldType::array}};

// A field's type, and how its values are spelled.
struct Declaration {
  FieldType type{};
  std::optional<Text> format;
  std::optional<Text> time_zone;
  Text locale;
  bool required = false;

  static Options<Declaration> options();

  // These two give an error for a value that does not fit, and throw an authoring Error for a bad option.
  ExprPtr read(ExprPtr value) const;
  // The value converted, then spelled so that `read` gives it back.
  ExprPtr write(ExprPtr value) const;
};

}  // namespace penstock::flow
