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
  // All but `type`.
  template <class Record>
  static Options<Record> add_conversion_options(Options<Record> options) {
    return options
        .add("format", &Declaration::format,
             "A Java date or number pattern, such as `dd/MM/yyyy` or `#,##0.00`; or `epoch_seconds`, `epoch_millis` or "
             "`epoch_micros`.")
        .add("time_zone", &Declaration::time_zone, "The zone of times that give none, instead of UTC.")
        .add("locale", &Declaration::locale, "The language of a format's symbols and names, such as `de`.")
        .add("required", &Declaration::required, "Rejects a row in which it is NULL or missing.")
        .by_default("false");
  }

  // These two give an error for a value that does not fit, and throw an authoring Error for a bad option.
  ExprPtr read(ExprPtr value) const;
  // The value converted, then spelled so that `read` gives it back.
  ExprPtr write(ExprPtr value) const;
};

}  // namespace penstock::flow
