#pragma once

#include <string>

#include "data/nested.h"
#include "data/row_assembler.h"
#include "flow/secrets.h"

namespace penstock::flow {

// A row that has left its batch. The two values are records.
struct RecordedRow {
  OwnedValue fields;
  OwnedValue attributes;  // Without those that are NULL.
  Time time = 0;
  Position position = 0;
};

// Keeps rows as users see them, for showing. For one thread.
class RowRecorder {
 public:
  // Both shapes are those of a StageOutput. A Write whose `routing` has `attribute_columns` keeps the second alive.
  RowRecorder(RowShape fields, RowShape attributes);

  RecordedRow record(const Batch& batch, Row row);

 private:
  RowAssembler assembler_;
  RowShape attributes_;
  NestedBuilder builder_;
};

std::vector<ExprPtr> attribute_columns(const RowShape& attributes);

// A value as JSON text. Any of the `secrets` in it is blanked, and the result is still JSON.
std::string json_of(Value value, const Secrets* secrets = nullptr);

}  // namespace penstock::flow
