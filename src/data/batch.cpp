#include "data/batch.h"

#include <utility>

namespace penstock {

BatchBuilder::BatchBuilder(size_t plan_width, std::vector<ColumnId> columns, Row capacity)
    : ids_(std::move(columns)),
      capacity_(capacity),
      stride_(capacity + 4),  // Off a power of two, so that a row's cells fall into different cache sets.
      columns_(plan_width) {
  values_ = reinterpret_cast<Value*>(memory_.room((ids_.size() + 1) * stride_ * sizeof(Value)));
  times_ = reinterpret_cast<Time*>(values_ + ids_.size() * stride_);
  positions_ = reinterpret_cast<Position*>(times_ + stride_);
}

Batch BatchBuilder::batch() {
  while (all_rows_.size() < size_) all_rows_.push_back(static_cast<Row>(all_rows_.size()));
  for (size_t i = 0; i < ids_.size(); ++i) columns_[ids_[i]] = Column(values_ + i * stride_);
  return {.size = size_,
          .rows = {all_rows_.data(), size_},
          .columns = columns_,
          .times = times_,
          .positions = positions_,
          .arena = &arena_};
}

}  // namespace penstock
