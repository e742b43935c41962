#include "flow/shapes.h"

#include <algorithm>

#include "base/text.h"

namespace penstock::flow {

FieldEdit* find_edit(RowPart& star, std::string_view name) {
  const auto found =
      std::ranges::find_if(star.edits, [&](const FieldEdit& edit) { return same_name(edit.name, name); });
  return found == star.edits.end() ? nullptr : &*found;
}

void set_field(RowShape& shape, const std::string& name, ColumnId column) {
  bool is_named = false;
  for (RowPart& part : shape) {
    if (!part.is_star()) {
      if (!same_name(*part.name, name)) continue;
      part.column = column;
      is_named = true;
    } else if (FieldEdit* edit = find_edit(part, name); edit == nullptr) {
      part.edits.push_back({name, column});
    } else if (edit->replacement) {
      edit->replacement = column;
    }
  }
  if (!is_named) shape.push_back({column, name});
}

void set_fields(RowShape& shape, const RowShape& fields) {
  for (const RowPart& field : fields) set_field(shape, *field.name, field.column);
}

}  // namespace penstock::flow
