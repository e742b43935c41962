#pragma once

#include <span>
#include <vector>

#include "operators/operator.h"

namespace penstock {

// Builds batches in which a row of a Transform's input stands any number of times, beside columns of the transform's
// own. They have a column array to themselves, since sibling branches share the input's.
class Expander {
 public:
  // Of the columns in `needed`, it carries over those that are not `own`.
  Expander(const OperatorContext& context, std::vector<ColumnId> needed, std::span<const ColumnId> own);

  Row size() const { return builder_.size(); }
  bool empty() const { return size() == 0; }
  bool full() const { return builder_.full(); }
  // The `index`th own column of the row being built.
  Value& cell(size_t index) { return builder_.cell(carried_.size() + index); }
  void end_row(const Batch& input, Row source);

  // The rows so far, valid until `clear` and while their input is.
  Batch batch();
  Row source_of(Row row) const { return sources_[row]; }
  void clear();

 private:
  std::vector<ColumnId> carried_;
  BatchBuilder builder_;
  std::vector<Row> sources_;
  std::vector<Value> originals_;
};

}  // namespace penstock
