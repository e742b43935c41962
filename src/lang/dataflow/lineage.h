#pragma once

#include <string>
#include <string_view>

#include "plan/ancestry.h"

// What the plan tells of where rows and their fields come from.
namespace penstock::dataflow {

// The rows' fields, but for those that a join took from a side without the stage called `stream`. All of them if that
// is empty. Throws an authoring Error if the rows do not come from such a stage.
RowShape fields_from_stream(const Plan& plan, const Relation& rows, const std::string& stream);

struct Lineage {
  std::string_view stage;  // That read or computed the column.
  std::string_view type;   // In the language's words; empty if it depends on the value.
};
Lineage lineage_of(const Plan& plan, ColumnId column);

}  // namespace penstock::dataflow
