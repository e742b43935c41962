#pragma once

#include <span>
#include <vector>

#include "operators/operator.h"

namespace penstock {

// Among a batch's originals, the raw row of a record that has become several rows is marked by another type.
inline Value as_shared(Value raw) { return Value::of_bytes(Type::binary, raw.bytes(), raw.layout()); }
inline bool is_shared(Value original) { return original.type() == Type::binary; }
inline Value as_raw_row(Value original) { return Value::of_bytes(Type::raw_row, original.bytes(), original.layout()); }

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
  // `has_siblings`: the source row may yield others too.
  void end_row(const Batch& input, Row source, bool has_siblings);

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
