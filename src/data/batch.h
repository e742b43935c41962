#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/time.h"
#include "data/value.h"

namespace penstock {

// Names a column throughout one plan, and is its index in every batch.
using ColumnId = uint32_t;
using Row = uint32_t;
// A selection of a batch's rows, ascending.
using Rows = std::span<const Row>;

// Where a row came from: its input in the top byte, then its offset within that input. It breaks ties in time.
using Position = uint64_t;
inline constexpr int position_offset_bits = 56;

// A view of one value for each row, or of one for all rows. Only selected rows hold anything.
class Column {
 public:
  Column() = default;
  explicit Column(const Value* values) : values_(values), mask_(~Row{0}) {}
  static Column constant(const Value* value) {
    Column column;
    column.values_ = value;
    return column;
  }

  Value operator[](Row row) const { return values_[row & mask_]; }

 private:
  const Value* values_ = nullptr;
  Row mask_ = 0;
};

// A view of up to a few thousand rows. It, and all that it points to, lasts for the call that it is passed to.
struct Batch {
  Row size = 0;  // Rows in each column, selected or not.
  Rows rows;
  std::span<Column> columns;  // By ColumnId. A receiver may set those that it defines.
  const Time* times = nullptr;
  const Position* positions = nullptr;
  const Value* originals = nullptr;  // Each row's raw bytes, while it is still one input record and not masked.
  Arena* arena = nullptr;            // For whatever is computed from this batch.
};

// Collects rows into columns, for those that make batches of their own.
class BatchBuilder {
 public:
  // `plan_width` is the number of columns in the plan; `columns` are those that this builder fills.
  BatchBuilder(size_t plan_width, std::vector<ColumnId> columns, Row capacity);

  Row size() const { return size_; }
  Row capacity() const { return capacity_; }
  bool full() const { return size_ == capacity_; }
  // For bytes that must last until the batch has been used.
  Arena& arena() { return arena_; }

  // Sets the `index`th of this builder's columns in the row being built. Each must be set before `end_row`.
  Value& cell(size_t index) { return values_[index * stride_ + size_]; }
  void end_row(Time time, Position position) {
    times_[size_] = time;
    positions_[size_] = position;
    ++size_;
  }

  // The rows so far, valid until `clear`.
  Batch batch();
  void clear() {
    size_ = 0;
    arena_.reset();
  }

 private:
  std::vector<ColumnId> ids_;
  Row capacity_;
  size_t stride_;
  Row size_ = 0;
  Buffer memory_;  // Left untouched until used, so that a builder which sees few rows is cheap.
  Value* values_;
  Time* times_;
  Position* positions_;
  std::vector<Row> all_rows_;
  std::vector<Column> columns_;
  Arena arena_;
};

}  // namespace penstock
