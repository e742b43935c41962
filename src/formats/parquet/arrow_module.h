#pragma once

#include <arrow/c/abi.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "base/file_system.h"

// Loading Apache Arrow takes a process about 25 ms and 30 MB. So what needs it lies in a module beside the program,
// which is loaded when Parquet is first read. Data leaves it by Arrow's C interface, and failures as exceptions.
namespace penstock::parquet {

// One top-level column of one row group. For one thread at a time.
class ArrowColumn {
 public:
  virtual ~ArrowColumn() = default;
  // Gives the next batch, for the caller to release. Throws if there is none.
  virtual void next(ArrowArray& out) = 0;
};

// For one thread at a time, though its columns may be read meanwhile. It outlives them.
class ArrowFile {
 public:
  struct RowGroup {
    int64_t rows = 0;
    int64_t bytes = 0;  // Before compression.
  };

  virtual ~ArrowFile() = default;
  // A struct of the top-level columns, for the caller to release.
  virtual void schema(ArrowSchema& out) = 0;
  virtual std::vector<RowGroup> row_groups() = 0;
  // Comes before any column.
  virtual void set_batch_rows(int64_t rows) = 0;
  virtual std::unique_ptr<ArrowColumn> column(size_t row_group, size_t column) = 0;
};

// The module's one entry. The caller owns the result, and the file outlives that.
extern "C" [[gnu::visibility("default")]] ArrowFile* penstock_open_parquet(File& file, uint64_t size);

}  // namespace penstock::parquet
