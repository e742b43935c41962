#include "flow/lowering.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"

namespace penstock::flow {

Lowering::Lowering(const Flow& whole, const StageSpec& stage, std::vector<sql::NamedRelation> upstream,
                   Assembly& target)
    : flow(whole),
      spec(stage),
      assembly(target),
      plan(target.job.plan),
      sql_options(whole.settings.sql_options()),
      inputs(std::move(upstream)) {
  sql_options.user_functions = flow.functions;
  if (!inputs.empty()) rows = inputs.front().relation;
}

void Lowering::add(Operation operation) { rows.node = plan.add(std::move(operation), {rows.node}); }

void Lowering::warn(std::string message, Location where, std::string hint) {
  plan.warnings.push_back({std::move(message), std::move(where), std::move(hint)});
}

void Lowering::require_bounded(std::string_view alternative) const {
  if (!flow.settings.replay || rows.is_reference) return;
  throw Error::authoring(fmt::format("'{}' needs all of its input, but a replay counts as endless", spec.name.value),
                         spec.name.where, fmt::format("{}, or turn 'replay' off.", alternative));
}

void Lowering::require_columns(const std::vector<Named<Expression>>& columns,
                               const std::vector<Expression>& patterns) const {
  if (!columns.empty() || !patterns.empty()) return;
  throw Error::authoring(fmt::format("'{}' needs 'columns'", spec.name.value), spec.name.where);
}

dataflow::Options Lowering::dataflow_options() const {
  const auto value_of = [&parameters = flow.parameters](const std::string& name) {
    std::vector<std::string> names;
    for (const Parameter& parameter : parameters) {
      names.push_back(parameter.name.value);
      if (!same_name(name, parameter.name.value)) continue;
      // Only text that a secret was put into is kept out of messages and plans.
      if (parameter.sensitive) {
        throw Error::authoring(fmt::format("The parameter '{}' is sensitive", name), {},
                               fmt::format("Write '${{{}}}'.", name));
      }
      if (!parameter.value) throw missing_parameter(parameter, {});
      return parameter.value->value;
    }
    throw Error::authoring(fmt::format("There is no parameter '{}'", name), {},
                           names.empty() ? "Declare it under 'parameters'." : suggest(name, names));
  };
  return {value_of, assembly.now};
}

Formula Lowering::bind(const Expression& expression) {
  if (speaks_dataflow()) return dataflow::bind_expression(expression.code(), rows, dataflow_options(), plan);
  return sql::bind_expression(expression.code(), rows, sql_options, plan);
}

SortKey Lowering::bind_sort_key(const Expression& key) {
  if (speaks_dataflow()) return dataflow::bind_sort_key(key.code(), rows, dataflow_options(), plan);
  return sql::bind_sort_key(key.code(), rows, sql_options, plan);
}

std::vector<Location> code_of(const std::vector<Expression>& expressions) {
  std::vector<Location> code;
  code.reserve(expressions.size());
  for (const Expression& expression : expressions) code.push_back(expression.code());
  return code;
}

std::vector<dataflow::NamedExpression> code_of(const std::vector<Named<Expression>>& columns) {
  std::vector<dataflow::NamedExpression> code;
  code.reserve(columns.size());
  for (const auto& [name, expression] : columns) code.push_back({name.value, expression.code()});
  return code;
}

}  // namespace penstock::flow
