// Threads take slices of a row group in order. Each column of it is decoded by one thread at a time, so they follow
// one another across the columns; row groups, and all that comes after the decoding, go on at once.

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include "base/shared_library.h"
#include "data/json_text.h"
#include "data/nested.h"
#include "formats/layouts.h"
#include "formats/parquet/arrow_module.h"
#include "formats/parquet/arrow_values.h"
#include "formats/parquet/parquet.h"

namespace penstock {
namespace parquet {
namespace {

constexpr int64_t max_slice_bytes = int64_t{4} << 20;
constexpr int64_t max_slice_rows = 4096;
constexpr int64_t max_rows = int64_t{1} << 40;

auto load_module() {
  return SharedLibrary(module_path("penstock-parquet.so"), "reading Parquet")
      .find<decltype(penstock_open_parquet)>("penstock_open_parquet");
}

// Arrow's allocator takes the thread that loads it for the main one, and crashes in later threads if that has ended.
auto load_module_for_good() {
  std::packaged_task loading([] { return load_module(); });
  auto loaded = loading.get_future();
  std::thread([task = std::move(loading)] mutable {
    task();
    for (;;) std::this_thread::sleep_for(std::chrono::hours(24));
  }).detach();
  return loaded.get();
}

// An ArrowArray or ArrowSchema.
template <class Exported>
struct Owned : Exported {
  Owned() : Exported() {}
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (this->release != nullptr) this->release(this);
  }
};

template <class Action>
decltype(auto) naming_the_file(const std::string& name, Action action) {
  try {
    return action();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    const std::string_view reason = error.what();
    throw Error::failure(fmt::format("Cannot read {} as Parquet: {}", name, reason.substr(0, reason.find('\n'))),
                         "Is it damaged, cut short, or of another format?");
  }
}

// A raw row is the packed values of the columns that were read.
class PackedLayout final : public RowLayout {
 public:
  explicit PackedLayout(std::vector<std::string> names) : names_(std::move(names)) {}

  const std::vector<std::string>* fixed_names() const override { return &names_; }
  bool is_text() const override { return false; }
  RecordFormat format() const override { return {"parquet"}; }
  void expand(std::string_view raw, Arena& /*arena*/, std::vector<Value>& values,
              std::vector<std::string_view>& /*names*/) const override {
    for (Unpacker packed(raw); !packed.done();) values.push_back(packed.value());
  }

 private:
  std::vector<std::string> names_;
};

// The columns that a request needs.
struct Selection {
  std::string file_name;
  std::vector<size_t> columns;
  std::vector<std::string> names;
  std::vector<ArrowType> types;
  std::vector<size_t> place_of_field;
  uint32_t layout = 0;
};

// Gives out a column's batches by their numbers, to whichever thread asks first.
class ColumnBatches {
 public:
  explicit ColumnBatches(std::unique_ptr<ArrowColumn> column) : column_(std::move(column)) {}

  // Also decodes the batches before it that no thread has come for yet, so that no thread waits for a late one.
  void take(size_t number, ArrowArray& out) {
    const std::scoped_lock lock(mutex_);
    while (first_ + decoded_.size() <= number && !failure_) decode_next();
    if (first_ + decoded_.size() <= number) std::rethrow_exception(failure_);
    ArrowArray& batch = decoded_[number - first_];
    out = batch;
    batch.release = nullptr;
    for (; !decoded_.empty() && decoded_.front().release == nullptr; ++first_) decoded_.pop_front();
  }

 private:
  void decode_next() {
    try {
      column_->next(decoded_.emplace_back());
    } catch (...) {
      decoded_.pop_back();
      failure_ = std::current_exception();
    }
  }

  std::mutex mutex_;
  std::unique_ptr<ArrowColumn> column_;
  size_t first_ = 0;
  std::deque<Owned<ArrowArray>> decoded_;
  std::exception_ptr failure_;
};

using OpenRowGroup = std::deque<ColumnBatches>;

class Slice final : public TableSlice {
 public:
  Slice(const Selection& selection, std::shared_ptr<OpenRowGroup> group, size_t number, int64_t rows, int64_t skipped)
      : selection_(selection), group_(std::move(group)), number_(number), rows_(rows), skipped_(skipped) {}

  uint64_t rows() const override { return static_cast<uint64_t>(rows_ - skipped_); }

  void decode(Position first, DecodeTarget& target) override {
    std::vector<Owned<ArrowArray>> arrays(group_->size());
    naming_the_file(selection_.file_name, [&] {
      for (size_t i = 0; i < arrays.size(); ++i) {
        // Neighbouring slices start at opposite ends, so that their threads seldom want the same column.
        const size_t column = number_ % 2 == 0 ? i : arrays.size() - 1 - i;
        (*group_)[column].take(number_, arrays[column]);
        if (arrays[column].length != rows_) throw std::runtime_error("its columns differ in length");
      }
    });
    values_.resize(arrays.size());
    for (int64_t row = skipped_; row < rows_; ++row) emit_row(arrays, row, first++, target);
    target.flush();
  }

 private:
  void emit_row(std::span<const Owned<ArrowArray>> arrays, int64_t row, Position position, DecodeTarget& target) {
    packed_.clear();
    scratch_.reset();
    std::string fault;
    naming_the_file(selection_.file_name, [&] {
      for (size_t i = 0; i < arrays.size(); ++i) {
        const char* reason = selection_.types[i].pack_value(arrays[i], row, packed_, scratch_);
        if (reason != nullptr && fault.empty()) [[unlikely]]
          fault = field_fault(selection_.names[i], reason);
      }
    });
    const Value raw = Value::of_bytes(Type::raw_row, target.arena().copy(packed_.view()), selection_.layout);
    if (!fault.empty()) [[unlikely]]
      return target.reject_at(position, as_json(raw), fault);
    if (!selection_.place_of_field.empty()) {
      Unpacker packed(raw.bytes());
      for (Value& value : values_) value = packed.value();
      target.set_fields(selection_.place_of_field, values_);
    }
    target.end_row_at(position, raw);
  }

  // A row has no bytes of its own in the file.
  std::string_view as_json(Value raw) {
    NestedBuilder record;
    Unpacker packed(raw.bytes());
    for (const std::string& name : selection_.names) record.add(name, packed.value());
    return display_text(record.finish_record(scratch_), scratch_);
  }

  const Selection& selection_;
  std::shared_ptr<OpenRowGroup> group_;
  size_t number_;
  int64_t rows_;
  int64_t skipped_;  // Of those, at the start.
  Buffer packed_;
  Arena scratch_;
  std::vector<Value> values_;
};

class ParquetDecoder final : public TableDecoder {
 public:
  ParquetDecoder(std::unique_ptr<ArrowFile> file, const DecodeRequest& request, const std::string& name)
      : file_(std::move(file)), groups_(file_->row_groups()), selection_{name} {
    select_columns(request);
    slice_rows_ = std::min<int64_t>(max_slice_rows, int64_t{2} * request.batch_size);
    int64_t rows = 0;
    for (const ArrowFile::RowGroup& group : groups_) {
      if (group.rows > max_rows - rows) throw std::runtime_error("its count of rows is impossible");
      rows += group.rows;
      const int64_t row_size = group.rows > 0 ? std::max<int64_t>(group.bytes / group.rows, 1) : 1;
      slice_rows_ = std::min(slice_rows_, std::max<int64_t>(max_slice_bytes / row_size, 1));
    }
    rows_ = static_cast<uint64_t>(rows);
    file_->set_batch_rows(slice_rows_);
  }

  const std::vector<std::string>& header() const override { return header_; }
  uint64_t rows() const override { return rows_; }

  std::unique_ptr<TableSlice> next_slice() override {
    while (rows_left_ == 0) {
      if (next_group_ == groups_.size()) return nullptr;
      open_group();
    }
    const int64_t rows = std::min(slice_rows_, rows_left_);
    rows_left_ -= rows;
    return std::make_unique<Slice>(selection_, group_, next_slice_++, rows, std::exchange(skipped_, 0));
  }

  void skip(uint64_t rows) override {
    auto left = static_cast<int64_t>(rows);
    for (; next_group_ < groups_.size() && groups_[next_group_].rows <= left; ++next_group_) {
      left -= groups_[next_group_].rows;
    }
    if (next_group_ == groups_.size()) return;
    open_group();
    for (; left >= slice_rows_; left -= slice_rows_, rows_left_ -= slice_rows_, ++next_slice_) {
      naming_the_file(selection_.file_name, [&] {
        for (ColumnBatches& column : *group_) {
          Owned<ArrowArray> unwanted;
          column.take(next_slice_, unwanted);
        }
      });
    }
    skipped_ = left;
  }

 private:
  void select_columns(const DecodeRequest& request) {
    Owned<ArrowSchema> schema;
    file_->schema(schema);
    for (int64_t i = 0; i < schema.n_children; ++i) header_.emplace_back(schema.children[i]->name);
    const std::vector<size_t> wanted = match_columns(request, header_, selection_.file_name);
    Buffer description("packed");
    for (size_t column = 0; column < header_.size(); ++column) {
      if (!request.whole_row && !std::ranges::contains(wanted, column)) continue;
      selection_.columns.push_back(column);
      selection_.names.push_back(header_[column]);
      selection_.types.emplace_back(*schema.children[column], request.limits.max_depth);
      pack_bytes(description, header_[column]);
    }
    selection_.place_of_field = match_columns(request, selection_.names, selection_.file_name);
    selection_.layout = intern_layout(std::string(description.view()),
                                      [&] { return std::make_unique<PackedLayout>(selection_.names); });
  }

  void open_group() {
    group_ = std::make_shared<OpenRowGroup>();
    naming_the_file(selection_.file_name, [&] {
      for (const size_t column : selection_.columns) group_->emplace_back(file_->column(next_group_, column));
    });
    rows_left_ = groups_[next_group_++].rows;
    next_slice_ = 0;
  }

  std::unique_ptr<ArrowFile> file_;
  std::vector<ArrowFile::RowGroup> groups_;
  std::vector<std::string> header_;
  Selection selection_;
  uint64_t rows_ = 0;
  int64_t slice_rows_ = 0;

  size_t next_group_ = 0;
  std::shared_ptr<OpenRowGroup> group_;
  size_t next_slice_ = 0;
  int64_t rows_left_ = 0;
  int64_t skipped_ = 0;  // At the start of the next slice.
};

}  // namespace
}  // namespace parquet

std::unique_ptr<RowLayout> make_packed_layout(std::string_view details) {
  std::vector<std::string> names;
  for (Unpacker in(details); !in.done();) names.emplace_back(in.bytes());
  return std::make_unique<parquet::PackedLayout>(std::move(names));
}

std::unique_ptr<TableDecoder> open_parquet(File& file, uint64_t size, const DecodeRequest& request,
                                           const std::string& file_name) {
  static const auto open = parquet::load_module_for_good();
  return parquet::naming_the_file(file_name, [&] {
    return std::make_unique<parquet::ParquetDecoder>(std::unique_ptr<parquet::ArrowFile>(open(file, size)), request,
                                                     file_name);
  });
}

}  // namespace penstock
