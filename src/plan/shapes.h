#pragma once

#include <string>

#include "data/row_shape.h"

// Changes to the fields that rows show.
namespace penstock {

// These give null if there is none.
FieldEdit* find_edit(RowPart& star, std::string_view name);
const RowPart* find_named(const RowShape& shape, std::string_view name);
RowPart* find_named(RowShape& shape, std::string_view name);

// Overwrites the field in its place, in the rows that have it.
void replace_field(RowShape& shape, const std::string& name, ColumnId column);
// Also appends it to the others.
void set_field(RowShape& shape, const std::string& name, ColumnId column);
// The same for each of some named parts.
void set_fields(RowShape& shape, const RowShape& fields);
void remove_field(RowShape& shape, const std::string& name);

}  // namespace penstock
