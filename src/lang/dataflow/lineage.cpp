#include "lang/dataflow/lineage.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "lang/dataflow/library.h"

namespace penstock::dataflow {
namespace {

// The input of a join that brings a column, and the column's id there.
struct Crossing {
  NodeId input;
  ColumnId column;
};

std::optional<Crossing> crossing_of(const Node& node, ColumnId column) {
  std::array<const std::vector<Alias>*, 2> sides{};
  if (const auto* join = node.as<StreamJoin>()) sides = {&join->left, &join->right};
  if (const auto* join = node.as<ReferenceJoin>()) sides[1] = &join->table;
  for (size_t side = 0; side < sides.size(); ++side) {
    if (sides[side] == nullptr) continue;
    const auto alias = std::ranges::find(*sides[side], column, &Alias::column);
    if (alias != sides[side]->end()) return Crossing{node.inputs[side], alias->from};
  }
  return std::nullopt;
}

// Follows a column back through the joins.
Crossing trace(const Plan& plan, Crossing place) {
  for (NodeId id = place.input + 1; id-- > 0;) {
    place = crossing_of(plan.nodes[id], place.column).value_or(place);
  }
  return place;
}

std::vector<std::string> stages_behind(const Plan& plan, NodeId last) {
  std::vector<std::string> names;
  for (const NodeId id : nodes_behind(plan, last)) {
    const std::string& name = plan.stages[plan.nodes[id].stage].name;
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  return names;
}

std::string_view type_of(const Expr& expr) {
  constexpr auto casts = std::to_array<std::pair<std::string_view, std::string_view>>({{"$bigint", "long"},
                                                                                       {"$float", "double"},
                                                                                       {"$bit", "boolean"},
                                                                                       {"$datetime", "timestamp"},
                                                                                       {"$nvarchar", "string"}});
  if (!expr.function) return "";
  for (const auto& [name, type] : casts) {
    if (expr.function->name == name) return type;
  }
  return expr.function->name == "$try" ? type_of(*expr.arguments[0]) : library().result_type(*expr.function);
}

}  // namespace

RowShape fields_from_stream(const Plan& plan, const Relation& rows, const std::string& stream) {
  if (stream.empty()) return rows.shape;
  const auto has_stream = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(names, [&](const std::string& name) { return same_name(name, stream); });
  };
  const std::vector<std::string> upstream = stages_behind(plan, rows.node);
  if (!has_stream(upstream)) {
    throw Error::authoring(fmt::format("These rows do not come from '{}'", stream), {}, suggest(stream, upstream));
  }
  RowShape shape = rows.shape;
  std::erase_if(shape, [&](const RowPart& part) {
    return !has_stream(stages_behind(plan, trace(plan, {rows.node, part.column}).input));
  });
  return shape.empty() ? rows.shape : shape;
}

Lineage lineage_of(const Plan& plan, ColumnId column) {
  column = trace(plan, {static_cast<NodeId>(plan.nodes.size() - 1), column}).column;
  for (const Node& node : plan.nodes) {
    const std::string& stage = plan.stages[node.stage].name;
    if (const auto* scan = node.as<Scan>()) {
      if (scan->row == column || std::ranges::contains(scan->fields, column, &Scan::Field::column)) return {stage};
    } else if (const auto* project = node.as<Project>()) {
      const auto found = std::ranges::find(project->definitions, column, &Definition::column);
      if (found != project->definitions.end()) return {stage, type_of(*found->formula.expr)};
    }
  }
  return {};
}

}  // namespace penstock::dataflow
