#include "lang/sql/unions.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "plan/conditions.h"

namespace penstock::sql {
namespace {

bool has_star(const Relation& rows) { return std::ranges::any_of(rows.shape, &RowPart::is_star); }

// Whether the two differ in nothing but their columns' ids.
bool same_layout(const RowShape& a, const RowShape& b) {
  const auto no_id = [](ColumnId /*id*/) { return ColumnId{0}; };
  return with_columns(a, no_id) == with_columns(b, no_id);
}

// Puts a branch's columns in the order of the first's.
void align(const RowShape& first, RowShape& branch, const Location& where) {
  if (branch.size() != first.size()) {
    refuse(where,
           fmt::format("This branch of the UNION has {}, but the first has {}", format_count(branch.size(), "column"),
                       first.size()),
           "Select the same columns in each. NULL AS name fills a gap.");
  }
  std::map<std::string, ColumnId> by_name;
  for (const RowPart& part : branch) by_name[fold_name(*part.name)] = part.column;
  for (size_t i = 0; i < first.size(); ++i) {
    // A column that was given no name takes the one above it.
    auto found = by_name.find(fold_name(*first[i].name));
    if (found == by_name.end()) found = by_name.find(fmt::format("column{}", i + 1));
    if (found == by_name.end()) {
      refuse(where, fmt::format("This branch of the UNION has no column '{}'", *first[i].name),
             fmt::format("Columns are matched by name: add AS {}.", *first[i].name));
    }
    branch[i] = {found->second, first[i].name};
  }
}

void make_one_record(Context& context, Relation& rows) {
  if (rows.shape.size() == 1 && rows.shape.front().is_star() && rows.shape.front().edits.empty()) return;
  Project project;
  rows.shape = {{context.define(project, "*", {whole_row(rows.shape), "*"})}};
  rows.node = context.add_project(std::move(project), rows.node);
}

}  // namespace

Relation add_union(Context& context, const Query& query, std::vector<Relation> branches) {
  const RowShape& first = branches.front().shape;
  if (std::ranges::none_of(branches, has_star)) {
    for (size_t i = 1; i < branches.size(); ++i) align(first, branches[i].shape, query.branches[i].where);
  } else if (!std::ranges::all_of(branches, [&](const Relation& branch) { return same_layout(first, branch.shape); })) {
    for (Relation& branch : branches) make_one_record(context, branch);
  }

  Union merge;
  const auto merged_column = [&](ColumnId id) {
    return merge.columns.emplace_back(context.add_column_like(id)).column;
  };
  RowShape shape = with_columns(first, merged_column);
  std::vector<NodeId> inputs;
  for (const Relation& branch : branches) {
    const std::vector<ColumnId> columns = columns_of(branch.shape);
    for (size_t i = 0; i < columns.size(); ++i) merge.columns[i].from.push_back(columns[i]);
    inputs.push_back(branch.node);
  }
  return {context.add(std::move(merge), std::move(inputs)), std::move(shape),
          std::ranges::all_of(branches, &Relation::is_reference)};
}

}  // namespace penstock::sql
