#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/batch.h"

namespace penstock {

// A change to one field of a star. It does nothing to a row that lacks the field.
struct FieldEdit {
  std::string name;
  std::optional<ColumnId> replacement;  // None drops the field.
  bool masks = false;                   // Repeats of the name are masked whole instead of replaced.

  bool operator==(const FieldEdit&) const = default;
};

// One named field, or a star: all the fields of a column that holds raw rows or records.
struct RowPart {
  ColumnId column = 0;
  std::optional<std::string> name;  // None for a star.
  std::vector<FieldEdit> edits;

  bool is_star() const { return !name; }
  bool operator==(const RowPart&) const = default;
};

// The fields that users see in a row, in order. Of parts that bring the same name, the leftmost wins.
using RowShape = std::vector<RowPart>;

inline std::vector<ColumnId> columns_of(const RowShape& shape) {
  std::vector<ColumnId> columns;
  for (const RowPart& part : shape) {
    columns.push_back(part.column);
    for (const FieldEdit& edit : part.edits) {
      if (edit.replacement) columns.push_back(*edit.replacement);
    }
  }
  return columns;
}

}  // namespace penstock
