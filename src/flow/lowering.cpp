#include "flow/lowering.h"

#include <fmt/format.h>

#include <utility>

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

Formula Lowering::bind(const Expression& expression) {
  return sql::bind_expression(expression.code(), rows, sql_options, plan);
}

SortKey Lowering::bind_sort_key(const Expression& key) {
  return sql::bind_sort_key(key.code(), rows, sql_options, plan);
}

}  // namespace penstock::flow
