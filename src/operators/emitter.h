#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "operators/operator.h"

namespace penstock {

inline Value copied_to(Arena& arena, Value value) {
  if (!value.has_bytes()) return value;
  char* copy = arena.allocate(value.bytes().size());
  return value.moved_to({copy, copy_padded(copy, value.bytes())});
}

// Gathers an operator's result rows into batches whose columns are numbered from 0.
class Emitter {
 public:
  Emitter(size_t width, Row batch_size);

  Arena& arena() { return builder_.arena(); }
  // The value's bytes must lie in `arena()`, or last until the next flush.
  void set(size_t index, Value value) {
    builder_.cell(index) = value;
    bytes_ += value.bytes().size();
  }
  void copy(size_t index, Value value) { set(index, copied_to(arena(), value)); }
  Value get(size_t index) { return builder_.cell(index); }

  void end_row(Time time, Position position, Output& output) {
    builder_.end_row(time, position);
    if (builder_.full() || bytes_ > max_batch_bytes) flush(output);
  }
  // Instead of `end_row`: rejects the row as its first cells, which hold these columns of the plan.
  void reject_row(Position position, std::span<const ColumnId> columns, const OperatorContext& context,
                  std::string_view reason, Output& output);
  void flush(Output& output);

 private:
  static constexpr size_t max_batch_bytes = size_t{1} << 20;

  BatchBuilder builder_;
  size_t bytes_ = 0;
};

// Rejects a row of a batch whose first columns hold these columns of the plan.
void reject_as_fields(const Batch& batch, Row row, std::span<const ColumnId> columns, const OperatorContext& context,
                      std::string_view reason, Output& output);

}  // namespace penstock
