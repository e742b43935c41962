#include "connectors/file/file_source.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

#include "base/text.h"
#include "connectors/file/input_files.h"
#include "connectors/file/open_file.h"

namespace penstock {
namespace {

// With the default batch size a chunk is 256 KiB, which stays in a core's cache with all that is made from it.
constexpr size_t chunk_bytes_per_row = 128;
constexpr size_t max_file_warnings = 5;

class FileSource final : public Source {
 public:
  explicit FileSource(FileSourceConfig config) : config_(std::move(config)) {}

  void open(const Scan& scan, DecodeRequest request, Surroundings& surroundings) override {
    scan_ = &scan;
    request_ = std::move(request);
    surroundings_ = &surroundings;
    fields_seen_.resize(request_.fields.size());
    inputs_ = find_input_files(config_, surroundings.files);
    next_start_ = Position{scan.input} << position_offset_bits;
    if (inputs_.size() == 1 && !inputs_[0].is_stream())
      surroundings.paths_read.insert(surroundings.files.resolve(inputs_[0].path));
    for (const InputFile& input : inputs_) {
      if (input.status.kind == FileStatus::Kind::stream) bytes_in_all_.reset();
      if (bytes_in_all_) *bytes_in_all_ += input.status.size;
    }
  }

  std::unique_ptr<Reader> make_reader() override;
  Progress progress() const override { return {bytes_read_, bytes_in_all_}; }

  Origin locate(Position position) override {
    std::unique_lock lock(mutex_);
    const auto after = std::ranges::upper_bound(starts_, position, {}, &Start::position);
    if (after == starts_.begin()) return {config_.path};
    const InputFile& input = inputs_[static_cast<size_t>(after - starts_.begin()) - 1];
    const Start start = after[-1];
    lock.unlock();
    Origin origin{input.name(), (position - start.position) >> position_bits(*input.format)};
    if (!start.has_lines_to_find) return origin;
    if (std::exchange(lines_of_, &input) != &input) lines_.emplace(surroundings_->files.open(input.path));
    origin.line = lines_->line_at(origin.offset);
    return origin;
  }

  std::vector<Diagnostic> warnings() const override {
    std::vector<Diagnostic> warnings = file_warnings_;
    if (inputs_.empty()) warnings.push_back({fmt::format("{} has no files to read", config_.path)});
    const std::vector<std::string> names(names_.begin(), names_.end());
    const bool read_all = next_input_ == inputs_.size() && !current_;
    for (size_t i = 0; i < fields_seen_.size(); ++i) {
      const FieldRequest& field = request_.fields[i].request;
      if (fields_seen_[i] || field.may_be_missing || !any_rows_ || !read_all) continue;
      warnings.push_back({fmt::format("No row has a field '{}', so it is NULL", field.name), field.where,
                          suggest_nearest(field.name, names)});
    }
    return warnings;
  }

  std::vector<std::string> header() const override { return header_; }

 private:
  friend class FileReader;

  struct Start {
    Position position;
    bool has_lines_to_find;
  };

  // The file that the next chunk is in; null after the last.
  const std::shared_ptr<OpenFile>& current() {
    if (!current_ && next_input_ < inputs_.size()) {
      current_ =
          std::make_shared<OpenFile>(inputs_[next_input_], next_start_, config_.options, request_, *surroundings_);
      ++next_input_;
      if (current_->table) note_file(&current_->table->header(), {});
      const std::scoped_lock lock(mutex_);
      starts_.push_back({next_start_, current_->input.format->is_text && !current_->stream});
    }
    return current_;
  }

  // `size` is in bytes, or in a table's rows.
  void claimed(uint64_t size, bool last) {
    const uint64_t progress = current_->progress;
    current_->claim(size);
    bytes_read_ += current_->progress - progress;
    next_start_ += size << position_bits(*current_->input.format);
    if (next_start_ >> position_offset_bits != scan_->input) {
      throw Error::failure(fmt::format("{} is too large for one input", config_.path), "Read it in several runs.");
    }
    if (last) current_.reset();
  }

  void note_file(const std::vector<std::string>* header, const std::vector<Diagnostic>& warnings) {
    const std::scoped_lock lock(mutex_);
    if (header != nullptr) {
      names_.insert(header->begin(), header->end());
      if (header_.empty() || *header < header_) header_ = *header;
    }
    if (file_warnings_.size() < max_file_warnings) file_warnings_.append_range(warnings);
  }

  void note_rows(const DecodeTarget& target, bool any) {
    const std::scoped_lock lock(mutex_);
    any_rows_ |= any;
    names_.insert(target.names().begin(), target.names().end());
    for (size_t i = 0; i < fields_seen_.size(); ++i) fields_seen_[i] = fields_seen_[i] || target.fields_seen()[i];
  }

  FileSourceConfig config_;
  const Scan* scan_ = nullptr;
  DecodeRequest request_;
  Surroundings* surroundings_ = nullptr;
  std::vector<InputFile> inputs_;
  std::optional<uint64_t> bytes_in_all_ = 0;
  std::atomic<uint64_t> bytes_read_ = 0;

  // For the reader that claims.
  size_t next_input_ = 0;
  Position next_start_ = 0;
  std::shared_ptr<OpenFile> current_;

  // For the thread that locates.
  const InputFile* lines_of_ = nullptr;
  std::optional<LineFinder> lines_;

  std::mutex mutex_;
  std::vector<Start> starts_;  // Of the files opened so far.
  std::set<std::string> names_;
  std::vector<bool> fields_seen_;
  bool any_rows_ = false;
  std::vector<std::string> header_;
  std::vector<Diagnostic> file_warnings_;
};

class FileReader final : public Reader, private DecodeTarget {
 public:
  explicit FileReader(FileSource& source)
      : DecodeTarget(source.request_), source_(source), chunk_size_(source.request_.batch_size * chunk_bytes_per_row) {}
  FileReader(const FileReader&) = delete;
  FileReader& operator=(const FileReader&) = delete;
  ~FileReader() override { source_.note_rows(*this, any_rows_); }

  bool claim() override {
    slice_.reset();
    if (source_.current() != file_) decoder_.reset();
    file_ = source_.current();
    if (!file_) return false;
    turn_ = file_->claimed_chunks;
    offset_ = file_->claimed;
    if (file_->table) {
      slice_ = file_->table->next_slice();
      size_ = slice_ ? slice_->rows() : 0;
      last_ = !slice_;
    } else if (file_->stream) {
      read_stream();
    } else {
      size_ = std::min<uint64_t>(chunk_size_, file_->input.status.size - offset_);
      last_ = offset_ + size_ == file_->input.status.size;
    }
    source_.claimed(size_, last_);
    return true;
  }

  void read(ReadOutput& output) override {
    output_ = &output;
    if (file_->table) return slice_ ? slice_->decode(file_->position_at(offset_), *this) : void();
    if (!file_->stream) cut([&] { read_piece(); });
    if (chunk_.records.empty()) return;
    if (!decoder_) decoder_ = file_->cutter->decoder().make_chunk_decoder();
    start_chunk(chunk_.records.data(), file_->position_at(chunk_.offset), position_bits(*file_->input.format));
    decoder_->decode(chunk_.records, *this);
    flush();
  }

  std::optional<uint64_t> line_of(Position position) override {
    const uint64_t within = position - (file_->start + chunk_.offset);
    if (!file_->stream || !file_->input.format->is_text || within >= chunk_.records.size()) return std::nullopt;
    return first_line_ + count_lines(chunk_.records.substr(0, within));
  }

 private:
  template <class Fill>
  void cut(Fill fill) {
    try {
      chunk_.clear();
      fill();
      file_->cutter->cut(chunk_, turn_, last_);
    } catch (...) {
      file_->cutter->give_up();
      throw;
    }
    const FileDecoder& decoder = file_->cutter->decoder();
    if (last_ && file_->cutter->finished()) source_.note_file(decoder.header(), decoder.warnings());
  }

  void read_piece() {
    char* start = chunk_.room(size_);
    if (file_->file->read_at(offset_, {start, size_}) != size_) {
      throw Error::failure(fmt::format("{} became shorter while it was read", file_->input.name()));
    }
    chunk_.commit(start + size_);
  }

  // A stream cannot be read again, so its lines are counted now.
  void read_stream() {
    cut([&] {
      char* start = chunk_.room(chunk_size_);
      size_ = file_->stream->read({start, chunk_size_});
      last_ = size_ < chunk_size_;
      chunk_.commit(start + size_);
    });
    first_line_ = file_->next_line + count_lines(chunk_.skipped);
    file_->next_line = first_line_ + count_lines(chunk_.records);
  }

  void emit(Batch& batch) override {
    any_rows_ = true;
    for (const Scan::Field& field : source_.scan_->fields) {
      if (field.request.attribute) batch.columns[field.column] = attribute(*field.request.attribute, batch);
    }
    output_->emit(batch);
  }

  Column attribute(Attribute which, const Batch& batch) const {
    auto* values = batch.arena->allocate<Value>(batch.size);
    switch (which) {
      case Attribute::source_name: values[0] = file_->name.get(); break;
      case Attribute::source_time: values[0] = Value::time(file_->input.status.modified); break;
      case Attribute::offset:
        for (const Row row : batch.rows)
          values[row] = Value::integer(static_cast<int64_t>(file_->offset_of(batch.positions[row])));
        return Column(values);
      default: values[0] = Value();
    }
    return Column::constant(values);
  }

  void reject_at(Position position, std::string_view raw, std::string_view reason) override {
    if (raw.size() > source_.request_.limits.max_record_size) refuse_long_record(position);
    const std::array attributes = {
        Field{attribute_key(Attribute::source_name), file_->name.get()},
        Field{attribute_key(Attribute::source_time), Value::time(file_->input.status.modified)},
        Field{attribute_key(Attribute::offset), Value::integer(static_cast<int64_t>(file_->offset_of(position)))}};
    output_->reject_replayable(position, raw, reason,
                               {decoder_ ? decoder_->format() : RecordFormat(), source_.request_.row_time, attributes});
  }
  void skip_empty_row() override { output_->skip_empty_row(); }
  void refuse_long_record(Position position) override {
    throw long_record_error(file_->table ? "row" : "byte", file_->offset_of(position), file_->input.name(),
                            source_.request_.limits.max_record_size);
  }

  FileSource& source_;
  size_t chunk_size_;
  std::shared_ptr<OpenFile> file_;
  std::unique_ptr<ChunkDecoder> decoder_;
  std::unique_ptr<TableSlice> slice_;
  ReadOutput* output_ = nullptr;
  bool any_rows_ = false;

  // The chunk that was claimed.
  Chunk chunk_;
  uint32_t turn_ = 0;
  uint64_t offset_ = 0;
  size_t size_ = 0;
  bool last_ = false;
  uint64_t first_line_ = 0;
};

std::unique_ptr<Reader> FileSource::make_reader() { return std::make_unique<FileReader>(*this); }

}  // namespace

std::unique_ptr<Source> make_file_source(FileSourceConfig config) {
  return std::make_unique<FileSource>(std::move(config));
}

}  // namespace penstock
