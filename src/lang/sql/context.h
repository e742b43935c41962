#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lang/sql/sql.h"
#include "lang/sql/syntax.h"
#include "plan/plan.h"

namespace penstock::sql {

// What every part of the binder shares: the plan being built, and what is known of its columns.
class Context {
 public:
  Context(Plan& target, const Options& settings) : plan(target), options(settings) {}

  // As Plan::add, but refuses a plan that has grown past all reason.
  NodeId add(Operation operation, std::vector<NodeId> inputs);
  // `input` itself if there is nothing to compute.
  NodeId add_project(Project project, NodeId input);

  // As define_column.
  ColumnId define(Project& project, std::string name, Formula formula);
  ColumnId add_column_for(std::string name, const Expr& value);
  ColumnId add_column_like(ColumnId original);
  // Whether the value was cast to text or declared so, and therefore never compares as a number or time.
  bool is_typed_text(const Expr& value) const;

  // Counts the fields that the script names, and refuses too many.
  void note_field(const Name& field);
  // The same for the parts of its expressions, which a repeated operand multiplies.
  void note_expression(const Expr& expr);
  bool counts_as_live(NodeId node, bool is_reference) const;
  // Refuses plain SQL, which needs the end of its input, on rows that count as live.
  void require_bounded(NodeId node, bool is_reference, const Location& where, std::string_view what,
                       std::string hint) const;

  Plan& plan;
  const Options& options;

 private:
  void check_size() const;

  std::vector<size_t> depths_;  // By NodeId.
  std::set<ColumnId> text_columns_;
  std::set<std::string> fields_;
  size_t weight_ = 0;
};

// The text at `where` on one line, cut short if it is long.
std::string quote(const Location& where);

}  // namespace penstock::sql
