#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "formats/decoding.h"
#include "formats/encoding.h"
#include "formats/streams/backlog.h"
#include "formats/typed/column_type.h"

// Output to formats that declare each column's type. Types are known only from the rows, so rows are gathered into
// blocks, and each block is encoded with the types that the file has by then. If those widen after the first block,
// the file so far is closed as a segment and another follows it; in the end the segments are read back and made one.
namespace penstock {

using Columns = std::vector<ColumnType>;

// Packed rows, to be encoded by any thread.
class RowBlock : public Block {
 public:
  // Consecutive rows that have the same fields.
  struct Run {
    std::shared_ptr<const std::vector<uint32_t>> places;  // The column of each field.
    size_t end = 0;                                       // In `plain`.
  };

  std::shared_ptr<const Columns> columns;  // They cover all the values.
  std::vector<Run> runs;

 protected:
  // Calls `use` with a few whole rows at a time, each a value for each column, and their count.
  void unpack(const std::function<void(std::span<const Value> values, size_t rows)>& use) const;
};

// Writes one whole file whose columns are known.
class SegmentWriter {
 public:
  virtual ~SegmentWriter() = default;
  virtual void start(File& out) = 0;
  // The block is encoded, and its columns are stored like the file's.
  virtual void write(RowBlock& block, File& out) = 0;
  virtual void finish(File& /*out*/) {}
};

// What differs between such formats.
class TypedFormat {
 public:
  virtual ~TypedFormat() = default;
  // In bytes of packed rows.
  virtual size_t block_size() const = 0;
  virtual std::shared_ptr<RowBlock> make_block() const = 0;
  virtual std::unique_ptr<SegmentWriter> make_writer(const Columns& columns) const = 0;
  // Decodes a file that it wrote.
  virtual void read_back(File& file, uint64_t size, const DecodeRequest& request, DecodeTarget& target) const = 0;
};

std::unique_ptr<OutputFormat> typed_output(std::unique_ptr<TypedFormat> format);

}  // namespace penstock
