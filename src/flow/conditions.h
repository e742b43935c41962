#pragma once

#include <optional>
#include <vector>

#include "flow/lowering.h"

namespace penstock::flow {

// A value as a flow writes it. Outside quotes, what spells a number or a boolean is one; other text acts as a CSV cell.
ExprPtr literal(const Text& text);

// A test of one field, which a form can edit.
struct Comparison {
  enum class Operator : uint8_t {
    equals,
    not_equals,
    less_than,
    at_most,
    greater_than,
    at_least,
    in,
    not_in,
    contains,
    not_contains,
    starts_with,
    ends_with,
    is_null,
    is_not_null,
  };

  FieldPath field;
  Operator op{};
  std::vector<Text> value;

  static Options<Comparison> options();
  Formula bind(Lowering& stage) const;
};

// A condition on a row: an expression, comparisons, or both.
struct Condition {
  enum class Match : uint8_t { all, any };

  std::optional<Expression> expression;
  std::vector<Comparison> conditions;
  Match match{};

  template <class Owner>
  static Options<Owner> add_condition_options(Options<Owner> options, std::string_view description) {
    options.add("where", &Condition::expression, description);
    // Within a stage, the expression may stand alone.
    if constexpr (!requires { Owner::info(); }) options.shorthand();
    return options.add("conditions", &Condition::conditions, "Comparisons, instead of `where` or beside it.")
        .add("match", &Condition::match, "Which of these must hold.")
        .by_default("all");
  }

  bool is_given() const { return expression || !conditions.empty(); }
  // Throws if none is given.
  Formula bind(Lowering& stage) const;
};

template <>
inline constexpr Choices<Condition::Match> choices<Condition::Match> = {{"all", Condition::Match::all},
                                                                        {"any", Condition::Match::any}};

}  // namespace penstock::flow
