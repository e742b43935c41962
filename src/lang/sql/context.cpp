#include "lang/sql/context.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "plan/ancestry.h"

namespace penstock::sql {
namespace {

constexpr size_t max_plan_size = 100'000;
constexpr size_t max_total_weight = 4'000'000;
constexpr size_t max_quote_size = 120;

}  // namespace

NodeId Context::add(Operation operation, std::vector<NodeId> inputs) {
  check_size();
  depths_.resize(plan.nodes.size());
  size_t depth = 1;
  for (const NodeId input : inputs) depth = std::max(depth, depths_[input] + 1);
  if (depth > deepest_nesting) {
    refuse({}, fmt::format("Rows would pass through over {} in turn", format_count(deepest_nesting, "operation")),
           "Merge some of the steps.");
  }
  depths_.push_back(depth);
  return plan.add(std::move(operation), std::move(inputs));
}

NodeId Context::add_project(Project project, NodeId input) {
  return project.definitions.empty() ? input : add(std::move(project), {input});
}

ColumnId Context::define(Project& project, std::string name, Formula formula) {
  const bool is_text = is_typed_text(*formula.expr);
  const ColumnId id = define_column(plan, project, std::move(name), std::move(formula));
  if (is_text) text_columns_.insert(id);
  return id;
}

ColumnId Context::add_column_for(std::string name, const Expr& value) {
  check_size();
  const ColumnId id = plan.add_column(std::move(name));
  if (is_typed_text(value)) text_columns_.insert(id);
  return id;
}

ColumnId Context::add_column_like(ColumnId original) {
  return add_column_for(plan.column_names[original], *column(original));
}

bool Context::is_typed_text(const Expr& value) const {
  if (value.kind == Expr::Kind::column) return text_columns_.contains(value.column);
  if (value.kind != Expr::Kind::call) return false;
  return value.function->name == "$nvarchar" || (value.function->name == "$try" && is_typed_text(*value.arguments[0]));
}

void Context::note_field(const Name& field) {
  check_size();
  fields_.insert(fold_name(field.text));
  if (fields_.size() > max_list_size) {
    refuse(field.where, fmt::format("A query can name at most {}", format_count(max_list_size, "field")),
           "Pass the others on with *.");
  }
}

void Context::note_expression(const Expr& expr) {
  weight_ += expr.weight;
  if (weight_ <= max_total_weight) return;
  refuse({}, fmt::format("The query's expressions have over {}", format_count(max_total_weight, "part")),
         "CASE and BETWEEN repeat their first operand: compute that in an earlier step.");
}

bool Context::counts_as_live(NodeId node, bool is_reference) const {
  return !is_reference && (options.replay || is_live(plan, node));
}

void Context::require_bounded(NodeId node, bool is_reference, const Location& where, std::string_view what,
                              std::string hint) const {
  if (!counts_as_live(node, is_reference)) return;
  refuse(where, fmt::format("{} needs the end of the input, which a live input never reaches", what), std::move(hint));
}

void Context::check_size() const {
  if (std::max(plan.nodes.size(), plan.column_names.size()) <= max_plan_size) return;
  refuse({}, fmt::format("The query needs over {} operations or columns", format_count(max_plan_size)),
         "Split it into several.");
}

std::string quote(const Location& where) {
  std::string line;
  for (const char c : where.text()) {
    if (line.size() >= max_quote_size && !is_continuation_byte(c)) return line + "...";
    if (!is_space(c) || !line.ends_with(' ')) line += is_space(c) ? ' ' : c;
  }
  return line;
}

}  // namespace penstock::sql
