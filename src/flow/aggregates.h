#pragma once

#include <optional>

#include "flow/lowering.h"

namespace penstock::flow {

enum class AggregateFunction : uint8_t {
  count,
  count_distinct,
  sum,
  average,
  min,
  max,
  deviation,
  deviation_population,
  variance,
  variance_population,
  percentile_continuous,
  percentile_discrete,
};

template <>
inline constexpr Choices<AggregateFunction> choices<AggregateFunction> = {
    {"count", AggregateFunction::count},
    {"count_distinct", AggregateFunction::count_distinct},
    {"sum", AggregateFunction::sum},
    {"average", AggregateFunction::average},
    {"min", AggregateFunction::min},
    {"max", AggregateFunction::max},
    {"deviation", AggregateFunction::deviation},
    {"deviation_population", AggregateFunction::deviation_population},
    {"variance", AggregateFunction::variance},
    {"variance_population", AggregateFunction::variance_population},
    {"percentile_continuous", AggregateFunction::percentile_continuous},
    {"percentile_discrete", AggregateFunction::percentile_discrete}};

// An aggregate function of a field, which a form can edit.
struct AggregateConfig {
  struct Fraction {
    static constexpr std::string_view form_name = "fraction";
    static Fraction parse(const Text& text);
    double value = 0;
  };

  AggregateFunction function{};
  std::optional<FieldPath> field;
  std::optional<Fraction> fraction;

  static Options<AggregateConfig> options();
  // Over the stage's rows; with a `guard`, only those for which that is true.
  AggregateCall bind(Lowering& stage, const Text& name, const ExprPtr& guard = nullptr) const;
  // A column for its result.
  ColumnId add_column(Lowering& stage, const std::string& name) const;
};

}  // namespace penstock::flow
