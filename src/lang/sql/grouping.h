#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "lang/sql/windows.h"

namespace penstock::sql {

// The groups of one SELECT. Its aggregates are gathered as expressions over the groups are bound.
class Grouping {
 public:
  Grouping(Context& context, const Scope& scope, const Select& select);

  // Over the groups. `override` is asked first, outside aggregates only, and answers over the groups too.
  Formula formula(const Expression& expression, const Override& override);
  // Over the groups, of a value over the rows. Refuses one that can differ within a group.
  ExprPtr per_group(const ExprPtr& value, const Location& where) const;
  // Whether a key is computed from the value.
  bool has_key_reading(const Expr& value) const;

  // Adds the nodes, once every expression is bound.
  NodeId finish();

 private:
  void bind_keys(const Select& select);
  Formula bind_key(const Expression& key, const Select& select);
  ExprPtr row_value(const Expression& part) const;
  ColumnId result_of(const Expression& call);
  ExprPtr window_record();
  // The first column of the rows that `value`, over the groups, still reads.
  std::optional<ColumnId> ungrouped_column(const Expr& value) const;
  [[noreturn]] void refuse_ungrouped(const Location& where) const;
  NodeId add_window(const NamedWindow& window, Union& merge);

  Context& context_;
  ExpressionBinder rows_;
  std::vector<NamedWindow> windows_;
  Aggregate aggregate_;  // With several windows, its columns are those of their union.
  std::optional<ColumnId> window_column_;
  std::set<ColumnId> own_columns_;
  std::multimap<std::string, ExprPtr> qualified_keys_;  // Keys written `source.field`, by folded field.
  bool has_select_item_as_key_ = false;                 // By name or position, which are not keys.
};

}  // namespace penstock::sql
