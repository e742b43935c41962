#include "formats/typed/typed_output.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/interrupt.h"
#include "base/units.h"
#include "data/packing.h"
#include "formats/resumable_encoder.h"
#include "formats/streams/input_stream.h"
#include "formats/streams/partial_file.h"

namespace penstock {
namespace {

constexpr size_t max_columns = 10'000;
// Rows whose field names never repeat must not fill memory.
constexpr size_t max_known_headers = 512;

// A packed row is its size and then its values.
void pack_row(std::span<const Value> values, Buffer& out) {
  size_t bound = sizeof(uint32_t);
  for (const Value value : values) bound += packed_size_bound(value);
  char* const start = out.room(bound);
  char* end = start + sizeof(uint32_t);
  for (const Value value : values) end = pack(end, value);
  store(start, static_cast<uint32_t>(end - start));
  out.commit(end);
}

size_t first_row_size(std::string_view rows) { return load<uint32_t>(rows.data()); }

// Comes with rows, and has types that cover them, and others besides. A file that covers those types need not look
// at the rows, which keeps that work on the threads that made them.
struct TypedHeader : Header {
  TypedHeader(const Header& header, Columns all_types, bool complete)
      : Header(header.names()), types(std::move(all_types)), covers_rows(complete) {}

  // A Header has no virtual functions, so its deleter tells that it is one of these.
  struct Deleter {
    void operator()(const TypedHeader* header) const { std::default_delete<const TypedHeader>()(header); }
  };
  static HeaderPtr make(const Header& header, Columns all_types, bool complete) {
    return {new TypedHeader(header, std::move(all_types), complete), Deleter()};
  }
  // Null for a header with no types, as of rows that are read back.
  static const TypedHeader* of(const HeaderPtr& header) {
    return std::get_deleter<Deleter>(header) != nullptr ? static_cast<const TypedHeader*>(header.get()) : nullptr;
  }

  Columns types;
  bool covers_rows;  // Not so for a row that no types can hold.
};

class TypedRowEncoder final : public RowEncoder {
 public:
  explicit TypedRowEncoder(const RowShape& shape) : assembler_(shape) {}

  void encode(const Batch& batch, Row row, Buffer& out) override {
    const std::span<const Value> values = assembler_.assemble(batch, row);
    if (assembler_.header() != names_) {
      names_ = assembler_.header();
      if (typed_by_names_.size() == max_known_headers) typed_by_names_.clear();
      typed_ = &typed_by_names_[names_];
    }
    if (!covered(values)) widen(values);
    pack_row(values, out);
  }

  const HeaderPtr& header() const override { return *typed_; }

 private:
  const TypedHeader* typed() const { return static_cast<const TypedHeader*>(typed_->get()); }

  bool covered(std::span<const Value> values) const {
    if (typed() == nullptr || !typed()->covers_rows) return false;
    const ColumnType* type = typed()->types.data();
    return std::ranges::all_of(values, [&](Value value) { return type++->covers(value); });
  }

  void widen(std::span<const Value> values) {
    Columns types = typed() != nullptr && typed()->covers_rows ? typed()->types : Columns(values.size());
    bool complete = true;
    for (size_t i = 0; i < values.size(); ++i) {
      if (types[i].widen(values[i]).empty()) continue;
      types[i] = ColumnType();
      complete &= types[i].widen(values[i]).empty();
    }
    *typed_ = TypedHeader::make(*names_, std::move(types), complete);
  }

  RowAssembler assembler_;
  HeaderPtr names_;
  absl::flat_hash_map<HeaderPtr, HeaderPtr> typed_by_names_;
  HeaderPtr* typed_ = nullptr;
};

// A stretch of another file. Writing appends to both.
class Segment final : public PartialFile {
 public:
  explicit Segment(uint64_t start) : start_(start) {}

  File& in(File& file) {
    file_ = &file;
    return *this;
  }
  uint64_t size() const { return size_; }
  uint64_t end() const { return start_ + size_; }

  void write(std::string_view bytes) override {
    file_->write(bytes);
    size_ += bytes.size();
  }
  size_t read_at(uint64_t offset, std::span<char> into) override {
    return file_->read_at(start_ + offset,
                          into.first(std::min<uint64_t>(into.size(), size_ - std::min(offset, size_))));
  }

 private:
  File* file_ = nullptr;
  uint64_t start_;
  uint64_t size_ = 0;
};

// Hands on, packed, the rows that a file or segment is read back as.
class ReadBack final : public DecodeTarget {
 public:
  using Use = std::function<void(const HeaderPtr& header, std::string_view row)>;

  static void read(const TypedFormat& format, File& file, uint64_t size, Use use) {
    constexpr size_t any_size = INT32_MAX;
    const DecodeRequest request{
        .plan_width = 1, .batch_size = 2048, .limits = {.max_record_size = any_size, .max_depth = deepest_nesting}};
    ReadBack target(request, std::move(use));
    format.read_back(file, size, request, target);
  }

  void reject_at(Position /*position*/, std::string_view /*raw*/, std::string_view reason) override {
    throw Error::failure(fmt::format("Cannot read the output back: {}", reason));
  }
  void skip_empty_row() override {}

 private:
  ReadBack(const DecodeRequest& request, Use use) : DecodeTarget(request), use_(std::move(use)) {}

  void emit(Batch& batch) override {
    throw_if_interrupted();
    for (const Row row : batch.rows) {
      row_.clear();
      pack_row(assembler_.assemble(batch, row), row_);
      use_(assembler_.header(), row_.view());
    }
  }
  void refuse_long_record(Position /*position*/) override { throw Error::failure("A row is over 2 GiB"); }

  RowAssembler assembler_{{RowPart{}}};
  Use use_;
  Buffer row_;
};

class TypedFileEncoder final : public ResumableEncoder {
 public:
  TypedFileEncoder(const TypedFormat& format, Backlog& backlog)
      : format_(format), blocks_(backlog, format.block_size()) {}

  bool fits(const HeaderPtr& header) override {
    return !header || !started_ || !std::ranges::contains(*match(header).places, no_place);
  }

  size_t admit(const HeaderPtr& header, std::string_view rows) override {
    Match& known = add_columns(header);
    size_t size = 0;
    for (bool widened = true; size < rows.size(); size += first_row_size(rows.substr(size))) {
      if (!known.covered && widened) known.covered = covers(header, *known.places);
      if (known.covered) return rows.size();
      if (!widen(rows.substr(size), *known.places, widened)) break;
    }
    return size;
  }

  std::string refusal() const override { return refusal_; }

  void append(const HeaderPtr& header, std::string_view rows, File& out) override {
    if (header) add_rows(add_columns(header).places, rows, out);
    plain_size_ += rows.size();
  }

  void finish(File& out) override {
    if (!runs_.empty()) end_block();
    drain(true, out);
    if (!writer_ || !is_stored_like(columns_)) start_segment(std::make_shared<const Columns>(columns_), out);
    std::exchange(writer_, nullptr)->finish(segments_.back().in(out));
  }

  std::optional<uint64_t> plain_size() const override { return plain_size_; }

  HeaderPtr header_with(const HeaderPtr& header) override {
    std::vector<std::string> names;
    names.reserve(columns_.size());
    for (const ColumnType& column : columns_) names.push_back(column.name());
    const std::vector<uint32_t>& places = *match(header).places;
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] == no_place) names.push_back(header->names()[i]);
    }
    return std::make_shared<const Header>(std::move(names));
  }

  bool needs_rewrite() const override { return segments_.size() > 1; }

  void rewrite(File& written, File& out) override {
    if (!needs_rewrite()) {
      InputStream(written, false, "the output", {}).copy_to(out);
      return;
    }
    for (Segment& segment : std::exchange(segments_, {})) {
      // Columns are only ever added at the end, so a segment has the first few.
      std::shared_ptr<std::vector<uint32_t>> places;
      ReadBack::read(format_, segment.in(written), segment.size(), [&](const HeaderPtr& header, std::string_view row) {
        if (!places) {
          places = std::make_shared<std::vector<uint32_t>>(header->names().size());
          std::ranges::iota(*places, 0U);
        }
        add_rows(places, row, out);
      });
    }
    finish(out);
  }

  void reopen(File& finished, uint64_t size, File& out) override {
    ReadBack::read(format_, finished, size, [&](const HeaderPtr& header, std::string_view row) {
      if (admit(header, row) == 0) throw Error::failure(fmt::format("Cannot read the output back: {}", refusal_));
      append(header, row, out);
    });
  }

 private:
  using Places = std::shared_ptr<const std::vector<uint32_t>>;
  static constexpr uint32_t no_place = UINT32_MAX;

  struct Match {
    Places places;
    bool covered = false;
  };

  Match& match(const HeaderPtr& header) {
    if (const auto known = matches_.find(header); known != matches_.end()) return known->second;
    if (matches_.size() == max_known_headers) matches_.clear();
    std::vector<uint32_t> places;
    std::vector<bool> taken(columns_.size() + 1);
    size_t place = SIZE_MAX;
    for (const std::string& name : header->names()) {
      place = find_column(columns_, name, place + 1, [&](size_t i) { return taken[i]; });
      taken[place] = true;
      places.push_back(place < columns_.size() ? static_cast<uint32_t>(place) : no_place);
    }
    return matches_[header] = {std::make_shared<const std::vector<uint32_t>>(std::move(places))};
  }

  Match& add_columns(const HeaderPtr& header) {
    started_ = true;
    const Places places = match(header).places;
    for (size_t i = 0; i < places->size(); ++i) {
      if ((*places)[i] != no_place) continue;
      if (columns_.size() == max_columns) {
        throw Error::failure(fmt::format("The rows have over {} different fields", format_count(max_columns)),
                             "Name the columns to write, or write JSON.");
      }
      columns_.emplace_back(header->names()[i]);
      matches_.clear();
    }
    return match(header);
  }

  bool covers(const HeaderPtr& header, const std::vector<uint32_t>& places) const {
    const TypedHeader* typed = TypedHeader::of(header);
    const auto covered = [&](uint32_t place, const ColumnType& type) { return columns_[place].covers(type); };
    return typed != nullptr && typed->covers_rows && std::ranges::equal(places, typed->types, covered);
  }

  // For the first of the rows. If it cannot, nothing changes.
  bool widen(std::string_view rows, const std::vector<uint32_t>& places, bool& changed) {
    std::vector<std::pair<uint32_t, ColumnType>> wider;
    Unpacker packed(rows.substr(sizeof(uint32_t)));
    for (const uint32_t place : places) {
      const Value value = packed.value();
      if (columns_[place].covers(value)) continue;
      const std::string problem = wider.emplace_back(place, columns_[place]).second.widen(value);
      if (problem.empty()) continue;
      refusal_ = fmt::format("the column '{}' {}", columns_[place].name(), problem);
      return false;
    }
    for (auto& [place, type] : wider) columns_[place] = std::move(type);
    changed = !wider.empty();
    return true;
  }

  void add_rows(const Places& places, std::string_view rows, File& out) {
    while (!rows.empty()) {
      if (runs_.empty() || runs_.back().places != places) runs_.push_back({places});
      const size_t room = std::max<size_t>(blocks_.room(), 1);
      size_t size = rows.size() <= room ? rows.size() : 0;
      while (size < std::min(room, rows.size())) size += first_row_size(rows.substr(size));
      blocks_.filling().append(rows.substr(0, size));
      runs_.back().end = blocks_.filling().size();
      rows.remove_prefix(size);
      if (blocks_.room() == 0) end_block();
      drain(false, out);
    }
  }

  void end_block() {
    std::shared_ptr<RowBlock> block = format_.make_block();
    block->columns = std::make_shared<const Columns>(columns_);
    block->runs = std::exchange(runs_, {});
    blocks_.push(std::move(block));
  }

  void drain(bool all, File& out) {
    blocks_.drain(all, [&](Block& done) {
      auto& block = static_cast<RowBlock&>(done);
      if (!writer_ || !is_stored_like(*block.columns)) start_segment(block.columns, out);
      writer_->write(block, segments_.back().in(out));
    });
  }

  bool is_stored_like(const Columns& columns) const {
    return std::ranges::equal(columns, *written_columns_, &ColumnType::stored_like);
  }

  void start_segment(const std::shared_ptr<const Columns>& columns, File& out) {
    if (writer_) writer_->finish(segments_.back().in(out));
    segments_.emplace_back(segments_.empty() ? 0 : segments_.back().end());
    written_columns_ = columns;
    writer_ = format_.make_writer(*columns);
    writer_->start(segments_.back().in(out));
  }

  const TypedFormat& format_;
  bool started_ = false;
  Columns columns_;
  absl::flat_hash_map<HeaderPtr, Match> matches_;
  std::string refusal_;
  uint64_t plain_size_ = 0;

  BlockQueue blocks_;
  std::vector<RowBlock::Run> runs_;  // Of the block that is filling.
  std::vector<Segment> segments_;
  std::shared_ptr<const Columns> written_columns_;  // Of the last segment.
  std::unique_ptr<SegmentWriter> writer_;
};

class TypedOutput final : public OutputFormat {
 public:
  explicit TypedOutput(std::unique_ptr<TypedFormat> format) : format_(std::move(format)) {}

  bool has_header() const override { return true; }
  bool has_types() const override { return true; }
  std::unique_ptr<RowEncoder> make_row_encoder(const RowShape& shape) const override {
    return std::make_unique<TypedRowEncoder>(shape);
  }
  std::unique_ptr<FileEncoder> make_file_encoder() const override {
    return std::make_unique<TypedFileEncoder>(*format_, backlog_);
  }
  void work_off_backlog() const override { backlog_.work(); }

 private:
  std::unique_ptr<TypedFormat> format_;
  mutable Backlog backlog_;
};

}  // namespace

void RowBlock::unpack(const std::function<void(std::span<const Value> values, size_t rows)>& use) const {
  // As many as stay in the nearest cache.
  const size_t width = columns->size();
  const size_t capacity = std::max<size_t>(1024 / (width + 1), 1);
  std::vector<Value> values(capacity * width);
  size_t start = 0;
  size_t rows = 0;
  for (const Run& run : runs) {
    const std::span<const uint32_t> places = *run.places;
    // Stepping by the rows' sizes lets the processor start on one before it is through the last.
    for (; start < run.end; start += first_row_size(plain.view().substr(start))) {
      Unpacker packed(plain.view().substr(start + sizeof(uint32_t)));
      for (size_t ahead = 2048; ahead < 2048 + 192; ahead += 64)
        __builtin_prefetch(plain.data() + std::min(start + ahead, run.end));
      const std::span<Value> row(values.data() + rows * width, width);
      if (places.size() < width) std::ranges::fill(row, Value());
      for (const uint32_t place : places) row[place] = packed.value();
      if (++rows == capacity) use(values, std::exchange(rows, 0));
    }
  }
  use(std::span(values).first(rows * width), rows);
}

std::unique_ptr<OutputFormat> typed_output(std::unique_ptr<TypedFormat> format) {
  return std::make_unique<TypedOutput>(std::move(format));
}

}  // namespace penstock
