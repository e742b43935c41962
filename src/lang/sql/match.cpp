#include "lang/sql/match.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "lang/sql/aggregates.h"
#include "lang/sql/calls.h"
#include "lang/sql/windows.h"

namespace penstock::sql {
namespace {

using Summary = Match::Summary;

constexpr auto summary_functions =
    std::to_array<std::pair<std::string_view, Summary::Kind>>({{"First", Summary::Kind::first},
                                                               {"Last", Summary::Kind::last},
                                                               {"Min", Summary::Kind::min},
                                                               {"Max", Summary::Kind::max}});

class MatchBinder {
 public:
  MatchBinder(Context& context, const Scope& scope, const MatchClause& clause)
      : context_(context), scope_(scope), rows_(context, scope), clause_(clause) {}

  Scope bind() {
    match_ = {.duration = bind_duration(*clause_.limit, rows_),
              .pattern = clause_.pattern,
              .classifier = context_.plan.add_column("Classifier()")};
    for (Formula& key : within_partitions(context_, scope_, rows_.formulas(clause_.partition))) {
      match_.partition.push_back({context_.add_column_for(key.text, *key.expr), std::move(key)});
    }
    for (const Name& variable : clause_.variables) match_.variables.push_back({variable.text});
    for (const NamedExpression& definition : clause_.definitions) define(*definition.name, *definition.value);

    Project measures;
    RowShape shape;
    for (const auto& [name, value] : clause_.measures) {
      if (has_column(shape, name->text))
        refuse(name->where, fmt::format("Two measures are named '{}'", name->text), "Rename one.");
      shape.push_back({context_.define(measures, name->text, formula(*value, std::nullopt)), name->text});
    }
    const NodeId matches = context_.add(std::move(match_), {scope_.node});
    return Scope::of({context_.add_project(std::move(measures), matches), std::move(shape), scope_.is_reference},
                     clause_.alias ? clause_.alias->text : "");
  }

 private:
  std::optional<size_t> find_variable(std::string_view name) const {
    const auto found =
        std::ranges::find_if(clause_.variables, [&](const Name& known) { return same_name(known.text, name); });
    return found == clause_.variables.end() ? std::nullopt : std::optional<size_t>(found - clause_.variables.begin());
  }

  size_t variable(const Name& name) const {
    if (const std::optional<size_t> found = find_variable(name.text)) return *found;
    std::vector<std::string> names;
    names.reserve(clause_.variables.size());
    for (const Name& known : clause_.variables) names.push_back(known.text);
    refuse(name.where, fmt::format("The pattern has no variable '{}'", name.text), suggest(name.text, names));
  }

  void define(const Name& name, const Expression& condition) {
    const size_t number = variable(name);
    if (match_.variables[number].condition.expr) {
      refuse(name.where, fmt::format("'{}' is defined twice", name.text), "Join the two conditions with AND.");
    }
    match_.variables[number].condition = formula(condition, number);
  }

  // `tested` is the variable being defined; a measure has none.
  Formula formula(const Expression& expression, std::optional<size_t> tested) {
    return ExpressionBinder(context_, scope_, [&](const Expression& part) { return special(part, tested); })
        .formula(expression);
  }

  ExprPtr special(const Expression& part, std::optional<size_t> tested) {
    for (const auto& [name, kind] : summary_functions) {
      if (!part.is_call_of(name)) continue;
      const std::string usage = fmt::format("{}(variable.field)", name);
      expect_arguments(part, 1, 1, usage);
      if (part.operands[0]->kind == Expression::Kind::path) return of_variable(*part.operands[0], kind);
      refuse(part.operands[0]->where, "Only a variable's field can stand here", fmt::format("Write {}.", usage));
    }
    if (aggregate_kind(part)) refuse(part.where, "A match has no such summary", "Use First, Last, Min or Max.");
    if (part.is_call_of("Classifier") && !tested) return column(match_.classifier);
    if (part.kind == Expression::Kind::path && find_variable(part.names.front().text)) {
      return of_variable(part, Summary::Kind::last);
    }
    if (part.kind != Expression::Kind::path && !part.is_call_of("GetMetadataPropertyValue") &&
        !as_source_gap(part, scope_)) {
      return part.kind == Expression::Kind::timestamp && tested ? of_row(part, tested) : nullptr;
    }
    return of_row(part, tested);
  }

  ExprPtr of_variable(const Expression& path, Summary::Kind kind) {
    const size_t number = variable(path.names.front());
    Formula value{resolve_path(context_, scope_.shape(), std::span(path.names).subspan(1)), quote(path.where)};
    const bool is_ordered = kind == Summary::Kind::min || kind == Summary::Kind::max;
    return summary(number, kind, is_ordered ? as_ordered(context_, std::move(value)) : std::move(value));
  }

  // What names no variable is of the row under test, or in a measure, of the partition.
  ExprPtr of_row(const Expression& part, std::optional<size_t> tested) {
    Formula value = rows_.formula(part);
    if (tested) return summary(*tested, Summary::Kind::last, std::move(value));
    for (const Definition& key : match_.partition) {
      if (same_formula(key.formula, value)) return column(key.column);
    }
    refuse(part.where, fmt::format("'{}' does not say which of the matched events it is from", value.text),
           fmt::format("Name a variable of the pattern, as in Last({}.field).",
                       clause_.variables.empty() ? "A" : clause_.variables.front().text));
  }

  ExprPtr summary(size_t number, Summary::Kind kind, Formula value) {
    for (const Summary& known : match_.summaries) {
      if (known.variable == number && known.kind == kind && same_formula(known.argument, value))
        return column(known.column);
    }
    const ColumnId id = context_.add_column_for(value.text, *value.expr);
    match_.summaries.push_back({id, number, kind, std::move(value)});
    return column(id);
  }

  Context& context_;
  const Scope& scope_;
  ExpressionBinder rows_;
  const MatchClause& clause_;
  Match match_;
};

}  // namespace

Scope add_match(Context& context, const Scope& scope, const MatchClause& clause) {
  return MatchBinder(context, scope, clause).bind();
}

}  // namespace penstock::sql
