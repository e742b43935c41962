#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lang/sql/context.h"

namespace penstock::sql {

// An input, step or APPLY, under the name that qualifies its fields.
struct Source {
  std::string name;  // May be empty.
  RowShape shape;
  ExprPtr time;  // Of its own event. None for reference data and APPLY.
  // The joined row's time minus `time`. None after a join with no time bound.
  std::optional<StreamJoin::Range> lag = StreamJoin::Range();
  bool may_be_unmatched = false;
};

// The rows that a clause sees.
struct Scope {
  NodeId node = 0;
  std::vector<Source> sources;
  bool is_reference = false;
  std::vector<ColumnId> partition;                  // The keys of PARTITION BY.
  std::map<const Expression*, ColumnId> analytics;  // The analytic calls that have been computed.

  static Scope of(const Relation& rows, std::string name);

  // Null if there is none of that name.
  const Source* find(std::string_view name) const;
  // The source that `expression` names, if it is no more than a name.
  const Source* find(const Expression& expression) const;
  // The fields of all the sources, from left to right.
  RowShape shape() const;
  std::vector<std::string> names() const;
};

bool has_column(const RowShape& shape, std::string_view name);

// The value of `a.b.c`: a field, a field of a source, or a source's whole event.
ExprPtr resolve_path(Context& context, const Scope& scope, std::span<const Name> path);
// The same within one row of this shape. An empty path gives that row as a record.
ExprPtr resolve_path(Context& context, const RowShape& shape, std::span<const Name> path);
ExprPtr follow_path(const Context& context, ExprPtr record, std::span<const Name> path);

// What GetMetadataPropertyValue gives for rows of this shape. Null if they do not come straight from an input.
ExprPtr resolve_metadata(Context& context, const RowShape& shape, ExprPtr property);

// `keys`, and any of the scope's PARTITION BY keys that they lack.
std::vector<Formula> within_partitions(const Context& context, const Scope& scope, std::vector<Formula> keys);

}  // namespace penstock::sql
