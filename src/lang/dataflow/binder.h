#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lang/dataflow/dataflow.h"
#include "lang/dataflow/library.h"

namespace penstock::dataflow {

class Grouping;
class Partitioning;

// What a name such as `#item`, `$$` or `:total` stands for.
struct Variable {
  std::string name;
  ExprPtr value;
};

// Turns syntax into expressions over the fields of some rows.
class Binder {
 public:
  Binder(Relation& rows, const Options& options, Plan& plan) : rows_(rows), options_(options), plan_(plan) {}

  ExprPtr bind(const Syntax& syntax);
  // With variables that last for this syntax alone.
  ExprPtr bind(const Syntax& syntax, std::span<const Variable> variables);
  Formula bind_formula(const Location& text);
  SortKey bind_sort_key(const Location& text);
  // Parses text that is not itself in the source. `origin` names it in messages.
  ExprPtr bind_text(std::string text, std::string origin);
  std::vector<ExprPtr> bind_arguments(const Syntax& call);
  // Throws unless it is known before any row is.
  std::string constant_text(const Syntax& syntax);

  // Calls a plain function of the library, or else one of SQL's.
  ExprPtr apply(std::string_view name, std::vector<ExprPtr> arguments) const;
  // Defines the locals among `columns`, and returns the others.
  std::vector<NamedExpression> define_locals(std::span<const NamedExpression> columns);
  // Defines in `project` those that are not just another column, and gives them all by name.
  RowShape bind_columns(std::span<const NamedExpression> columns, Project& project);
  // In a node of its own.
  ColumnId define_column(std::string name, Formula formula);
  void add_node(Operation operation) { rows_.node = plan_.add(std::move(operation), {rows_.node}); }

  // Counts the rows from 1, in time order unless they have been sorted.
  ExprPtr row_number();
  // A column that no plan has, for a lambda's variable.
  ColumnId placeholder() { return --last_placeholder_; }
  const std::vector<Variable>& variables() const { return variables_; }

  Relation& rows() { return rows_; }
  const Options& options() const { return options_; }
  Plan& plan() { return plan_; }

  // Set where aggregate, and window, functions may be called.
  Grouping* grouping = nullptr;
  Partitioning* partitioning = nullptr;

 private:
  ExprPtr bind_kind(const Syntax& syntax);
  ExprPtr bind_field(const Syntax& syntax);
  ExprPtr bind_call(const Syntax& call);
  ExprPtr bind_parameter(const std::string& name);
  ExprPtr bind_variable(const std::string& name) const;
  ExprPtr find_variable(std::string_view name, size_t skipped = 0) const;

  Relation& rows_;
  const Options& options_;
  Plan& plan_;
  std::vector<Variable> variables_;  // The innermost last.
  ExprPtr row_number_;
  ColumnId last_placeholder_ = UINT32_MAX;
  size_t depth_ = 0;
};

inline Formula formula_of(ExprPtr expr, const Location& text) { return {std::move(expr), std::string(text.text())}; }

}  // namespace penstock::dataflow
