#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "plan/plan.h"

// The SQL front end. Each function adds nodes to the plan's current stage, and throws an authoring Error that points
// into the text.
namespace penstock::sql {

enum class Compatibility : uint8_t { level_1_0, level_1_1, level_1_2 };

struct Options {
  Compatibility compatibility = Compatibility::level_1_2;
  bool replay = false;  // Stream inputs count as live: the time policies apply, and plain SQL is refused.
  TimeTolerances tolerances;
  std::string arrival_field;                // May be empty.
  std::vector<FunctionPtr> user_functions;  // Called as `udf.name(...)`.
};

struct NamedRelation {
  std::string name;
  Relation relation;
  Location where;
};

// The outputs of a script over `sources`, in the order written. One with no INTO is named "output".
std::vector<NamedRelation> bind_script(const Location& script, const std::vector<NamedRelation>& sources,
                                       const Options& options, Plan& plan);

// One expression over the fields of `rows`. An analytic function in it adds a node, and moves `rows` there.
Formula bind_expression(const Location& text, Relation& rows, const Options& options, Plan& plan);
// The same, with an optional ASC or DESC after it.
SortKey bind_sort_key(const Location& text, Relation& rows, const Options& options, Plan& plan);

}  // namespace penstock::sql
