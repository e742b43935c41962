#pragma once

#include <string>

#include "data/row_shape.h"

// Changes to the fields that rows show.
namespace penstock::flow {

// The star's edit of that field; null if it has none.
FieldEdit* find_edit(RowPart& star, std::string_view name);
// Overwrites the field in its place in rows that have it, and appends it to the others.
void set_field(RowShape& shape, const std::string& name, ColumnId column);
// The same for each of some named parts.
void set_fields(RowShape& shape, const RowShape& fields);

}  // namespace penstock::flow
