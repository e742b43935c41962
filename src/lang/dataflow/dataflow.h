#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"
#include "plan/plan.h"

// The front end for the expressions of Data Factory's mapping data flows. Each function adds nodes to the plan's
// current stage, moving `rows` there, and throws an authoring Error that points into the text.
namespace penstock::dataflow {

struct Options {
  // The text of the parameter `$name`. Throws if there is none.
  std::function<std::string(const std::string& name)> parameter;
  Time now = 0;  // When the run began.
};

// One expression over the fields of `rows`.
Formula bind_expression(const Location& text, Relation& rows, const Options& options, Plan& plan);
// The same, with an optional `asc` or `desc` after it.
SortKey bind_sort_key(const Location& text, Relation& rows, const Options& options, Plan& plan);

struct NamedExpression {
  std::string name;
  Location text;
};

// What a step computes.
struct Columns {
  std::vector<NamedExpression> named;  // A name that starts with a colon is a local, for those after it to use.
  std::vector<Location> patterns;      // Each an `each(...)`, which is matched against the fields of every row.
};

// These give the named columns, for the caller to set in `rows.shape`. That holds the rest by then.

// The rest is the fields that the patterns make, over the rows' own if those are kept.
RowShape bind_columns(const Columns& columns, bool keeps_fields, Relation& rows, const Options& options, Plan& plan);
// A row for each group of a bounded input, with aggregate functions. The rest is the keys and the patterns' fields.
RowShape bind_groups(const std::vector<NamedExpression>& keys, const Columns& columns, Relation& rows,
                     const Options& options, Plan& plan);
// Each row of a bounded input, with window and aggregate functions over its partition. The rest is the rows' fields.
RowShape bind_partitions(const std::vector<Location>& keys, const std::vector<Location>& order,
                         const std::vector<NamedExpression>& columns, Relation& rows, const Options& options,
                         Plan& plan);

// The text of docs/dataflow.md.
std::string reference();

}  // namespace penstock::dataflow
