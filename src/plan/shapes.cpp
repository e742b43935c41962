#include "plan/shapes.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace penstock {
namespace {

bool is_named(const RowPart& part, std::string_view name) { return part.name && same_name(*part.name, name); }

}  // namespace

FieldEdit* find_edit(RowPart& star, std::string_view name) {
  const auto found =
      std::ranges::find_if(star.edits, [&](const FieldEdit& edit) { return same_name(edit.name, name); });
  return found == star.edits.end() ? nullptr : &*found;
}

const RowPart* find_named(const RowShape& shape, std::string_view name) {
  const auto found = std::ranges::find_if(shape, [&](const RowPart& part) { return is_named(part, name); });
  return found == shape.end() ? nullptr : &*found;
}

RowPart* find_named(RowShape& shape, std::string_view name) {
  return const_cast<RowPart*>(find_named(std::as_const(shape), name));
}

void replace_field(RowShape& shape, const std::string& name, ColumnId column) {
  for (RowPart& part : shape) {
    if (!part.is_star()) {
      if (is_named(part, name)) part.column = column;
    } else if (FieldEdit* edit = find_edit(part, name); edit == nullptr) {
      part.edits.push_back({name, column});
    } else if (edit->replacement) {
      edit->replacement = column;
    }
  }
}

void set_field(RowShape& shape, const std::string& name, ColumnId column) {
  replace_field(shape, name, column);
  if (find_named(shape, name) == nullptr) shape.push_back({column, name});
}

void set_fields(RowShape& shape, const RowShape& fields) {
  for (const RowPart& field : fields) set_field(shape, *field.name, field.column);
}

void remove_field(RowShape& shape, const std::string& name) {
  std::erase_if(shape, [&](const RowPart& part) { return is_named(part, name); });
  for (RowPart& part : shape) {
    if (!part.is_star()) continue;
    std::erase_if(part.edits, [&](const FieldEdit& edit) { return same_name(edit.name, name); });
    part.edits.push_back({name});
  }
}

}  // namespace penstock
