#include <arrow/buffer.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <stdexcept>
#include <utility>

#include "formats/parquet/arrow_module.h"

namespace penstock::parquet {
namespace {

void check(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T checked(arrow::Result<T> result) {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

// The program's own allocator, in place of the second one that Arrow would start.
arrow::MemoryPool* pool() { return arrow::system_memory_pool(); }

// Parquet is read only by offset.
class FileForArrow final : public arrow::io::RandomAccessFile {
 public:
  FileForArrow(File& file, uint64_t size) : file_(file), size_(static_cast<int64_t>(size)) {}

  using RandomAccessFile::ReadAt;
  arrow::Result<int64_t> GetSize() override { return size_; }
  arrow::Result<int64_t> ReadAt(int64_t offset, int64_t count, void* out) override {
    return static_cast<int64_t>(
        file_.read_at(static_cast<uint64_t>(offset), {static_cast<char*>(out), static_cast<size_t>(count)}));
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> ReadAt(int64_t offset, int64_t count) override {
    ARROW_ASSIGN_OR_RAISE(auto buffer, arrow::AllocateResizableBuffer(std::min(count, size_), pool()));
    ARROW_ASSIGN_OR_RAISE(const int64_t size, ReadAt(offset, buffer->size(), buffer->mutable_data()));
    ARROW_RETURN_NOT_OK(buffer->Resize(size));
    return buffer;
  }

  arrow::Status Close() override { return {}; }
  bool closed() const override { return false; }
  arrow::Status Seek(int64_t /*offset*/) override { return no_position(); }
  arrow::Result<int64_t> Tell() const override { return no_position(); }
  arrow::Result<int64_t> Read(int64_t /*count*/, void* /*out*/) override { return no_position(); }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t /*count*/) override { return no_position(); }

 private:
  static arrow::Status no_position() { return arrow::Status::NotImplemented("the file has no position"); }

  File& file_;
  int64_t size_;
};

class Column final : public ArrowColumn {
 public:
  explicit Column(std::unique_ptr<arrow::RecordBatchReader> batches) : batches_(std::move(batches)) {}

  void next(ArrowArray& out) override {
    const std::shared_ptr<arrow::RecordBatch> batch = checked(batches_->Next());
    if (!batch) throw std::runtime_error("a column has fewer rows than its row group");
    check(batch->Validate());
    check(arrow::ExportArray(*batch->column(0), &out));
  }

 private:
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

void collect_leaves(const ::parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) collect_leaves(child, leaves);
}

class ParquetFile final : public ArrowFile {
 public:
  ParquetFile(File& file, uint64_t size) {
    // Pages are read as they are needed, so that memory does not grow with a row group.
    ::parquet::ReaderProperties pages(pool());
    pages.enable_buffered_stream();
    pages.set_buffer_size(int64_t{64} << 10);
    pages.set_page_checksum_verification(true);
    ::parquet::ArrowReaderProperties values;
    values.set_pre_buffer(false);
    values.set_arrow_extensions_enabled(true);
    values.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);  // Nanoseconds would wrap after 2262.
    ::parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(std::make_shared<FileForArrow>(file, size), pages));
    reader_ = checked(builder.memory_pool(pool())->properties(values)->Build());
  }

  void schema(ArrowSchema& out) override {
    std::shared_ptr<arrow::Schema> schema;
    check(reader_->GetSchema(&schema));
    check(arrow::ExportSchema(*schema, &out));
  }

  std::vector<RowGroup> row_groups() override {
    std::vector<RowGroup> groups;
    for (int i = 0; i < reader_->num_row_groups(); ++i) {
      const auto group = reader_->parquet_reader()->metadata()->RowGroup(i);
      if (group->num_rows() < 0 ||
          (group->num_columns() > 0 && group->ColumnChunk(0)->num_values() < group->num_rows())) {
        throw std::runtime_error("a row group has an impossible count of rows");
      }
      groups.push_back({group->num_rows(), group->total_byte_size()});
    }
    return groups;
  }

  void set_batch_rows(int64_t rows) override { reader_->set_batch_size(rows); }

  std::unique_ptr<ArrowColumn> column(size_t row_group, size_t column) override {
    std::vector<int> leaves;
    collect_leaves(reader_->manifest().schema_fields[column], leaves);
    return std::make_unique<Column>(checked(reader_->GetRecordBatchReader({static_cast<int>(row_group)}, leaves)));
  }

 private:
  std::unique_ptr<::parquet::arrow::FileReader> reader_;
};

}  // namespace

ArrowFile* penstock_open_parquet(File& file, uint64_t size) { return new ParquetFile(file, size); }

}  // namespace penstock::parquet
