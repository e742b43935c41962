#include "connectors/file/file_sink.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.h"
#include "connectors/file/file_parcel.h"
#include "runtime/pending_file.h"

namespace penstock {
namespace {

constexpr size_t max_open_files = 128;

class FileSink final : public Sink {
 public:
  explicit FileSink(FileSinkConfig config) : config_(std::move(config)) {
    const NameEnding ending(config_.path.text());
    if (config_.format == nullptr) config_.format = find_format(ending.extension.empty() ? "jsonl" : ending.extension);
    if (config_.format == nullptr) {
      throw Error::authoring(
          fmt::format("Cannot tell a format from the name {}", config_.path.text()), {},
          fmt::format("End it in one of .{}, or in / for a folder, or set the format.", join(format_names(), ", .")));
    }
    if (!config_.format->is_text && ending.compression != Compression::none) {
      throw Error::authoring(fmt::format("A file of the format {} is compressed within", config_.format->name), {},
                             fmt::format("End its name in .{}, and set its compression.", config_.format->extension));
    }
    if (config_.format->is_text && !config_.options.compression) config_.options.compression = ending.compression;
    format_ = make_output(*config_.format, config_.options);
  }

  void open(const Write& write, Surroundings& surroundings) override {
    write_ = &write;
    surroundings_ = &surroundings;
    if (std::ranges::none_of(write.shape, &RowPart::is_star) && format_->has_header() && !format_->has_types()) {
      fixed_header_ = RowAssembler(write.shape).header_for({});
    }
    if (!config_.path.is_fixed()) return;
    Arena arena;
    Destination& only = destination(*config_.path.expand(0, {}, arena));
    if (only.rolls) {
      surroundings.files.make_folders(folder_of(only.path));
    } else {
      start_file(only);
    }
  }

  std::unique_ptr<Parcel> make_parcel() const override {
    return std::make_unique<FileParcel>(config_.path, *write_, format_->make_row_encoder(write_->shape), fixed_header_);
  }

  std::unique_ptr<RowEncoder> make_row_encoder() const override {
    const bool alone = config_.path.is_fixed() && (fixed_header_ || !format_->has_header());
    return alone ? format_->make_row_encoder(write_->shape) : nullptr;
  }

  void work_off_backlog() const override { format_->work_off_backlog(); }

  void accept(Parcel& parcel, bool may_commit) override {
    auto& rows = static_cast<FileParcel&>(parcel);
    may_commit_ = may_commit;
    for (const FileParcel::Route& route : rows.routes()) {
      size_t first = 0;
      for (const auto& [header, end_row] : route.pieces) {
        Destination& to = destination(route.path);
        while (first < end_row) first = append_some(to, header, route, first, end_row);
      }
    }
    rows.clear();
    if (may_commit) commit();
  }

  void prepare(const HeaderPtr& header) override {
    for (auto& [path, to] : destinations_) {
      if (!to.file) continue;
      if (to.rows == 0) to.encoder->append(header, {}, to.out());
      finish_file(to);
    }
  }

  void commit() override {
    for (; !finished_.empty(); finished_.pop_front()) {
      finished_.front()->commit();
      if (!finished_.front()->is_stream()) committed_.push_back(finished_.front()->path());
    }
  }

  std::vector<std::string> committed() const override { return committed_; }

 private:
  // What one expanded path stands for: a file, or a series of them.
  struct Destination {
    std::string path;  // Of a series in a folder, with a stem for its names.
    bool rolls = false;
    uint64_t files_started = 0;
    std::unique_ptr<PendingFile> file;
    std::unique_ptr<FileEncoder> encoder;
    std::unique_ptr<File> draft;  // Takes the place of a stream until it is known what that will hold.
    uint64_t rows = 0;
    bool listed_as_open = false;

    File& out() const { return draft ? *draft : *file; }
    uint64_t size() const { return encoder->plain_size().value_or(file->size()); }
  };

  Destination& destination(const std::string& path) {
    const auto [entry, added] = destinations_.try_emplace(path);
    Destination& to = entry->second;
    if (!added) return to;
    const std::optional<FileStatus> status = surroundings_->files.status(path);
    const bool folder = path.ends_with('/') || (status && status->kind == FileStatus::Kind::folder);
    const bool stream = status && status->kind == FileStatus::Kind::stream;
    to.path = folder ? fmt::format("{}{}part.{}", path, path.ends_with('/') ? "" : "/", extensions()) : path;
    to.rolls = folder || (!stream && (config_.max_records > 0 || config_.max_size > 0));
    return to;
  }

  std::string extensions() const {
    const std::string_view packing = config_.format->is_text ? extension_of(*config_.options.compression) : "";
    return fmt::format("{}{}{}", config_.format->extension, packing.empty() ? "" : ".", packing);
  }

  void start_file(Destination& to) {
    std::string path = to.path;
    if (to.rolls) {
      path.insert(path.size() - NameEnding(path).size,
                  fmt::format("-{}{}-{:06}", surroundings_->run_id, write_->output, ++to.files_started));
    } else {
      surroundings_->claim_output(path);
    }
    to.file = create(path);
    if (to.file->is_stream() && format_->has_types()) {
      to.draft = surroundings_->files.create_scratch(surroundings_->spill_folder);
    }
    to.encoder = format_->make_file_encoder();
    to.rows = 0;
  }

  std::unique_ptr<PendingFile> create(const std::string& path) const {
    return std::make_unique<PendingFile>(surroundings_->files, path, FileSystem::usual_permissions,
                                         surroundings_->spill_folder);
  }

  void finish_file(Destination& to) {
    to.encoder->finish(to.out());
    if (to.draft) {
      to.encoder->rewrite(*to.draft, *to.file);
    } else if (to.encoder->needs_rewrite()) {
      std::unique_ptr<PendingFile> whole = create(to.file->path());
      to.encoder->rewrite(*to.file, *whole);
      to.file = std::move(whole);
    }
    to.encoder.reset();
    to.file->sync();
    finished_.push_back(std::move(to.file));
  }

  // Writes rows from `first` on, up to `end` or until the file is full, and returns the first that is left.
  size_t append_some(Destination& to, const HeaderPtr& header, const FileParcel::Route& route, size_t first,
                     size_t end) {
    if (!to.file) start_file(to);
    if (!to.encoder->fits(header)) change_fields(to, header);
    keep_open(to);
    const size_t start = first == 0 ? 0 : route.row_ends[first - 1];
    const uint64_t max_rows = to.rolls && config_.max_records > 0 ? config_.max_records : UINT64_MAX;
    const uint64_t max_size = to.rolls && config_.max_size > 0 ? config_.max_size : UINT64_MAX;
    const auto ends = std::span(route.row_ends).subspan(first, std::min<uint64_t>(end - first, max_rows - to.rows));
    const uint64_t size = to.size();
    const auto last = std::partition_point(ends.begin(), ends.end() - 1,
                                           [&](size_t row_end) { return size + (row_end - start) < max_size; });
    std::string_view rows = route.bytes.view().substr(start, *last - start);
    rows = rows.substr(0, to.encoder->admit(header, rows));
    if (rows.empty()) {
      change_types(to, header);
      return first;
    }
    to.file->hold(!may_commit_);
    to.encoder->append(header, rows, to.out());
    const auto count = static_cast<size_t>(std::ranges::upper_bound(ends, start + rows.size()) - ends.begin());
    to.rows += count;
    if (to.rows == max_rows || to.size() >= max_size) finish_file(to);
    return first + count;
  }

  void change_types(Destination& to, const HeaderPtr& header) {
    if (to.rolls && to.rows > 0) return change_fields(to, header);
    throw Error::failure(fmt::format("Cannot write {} as {}: {}", to.file->is_stream() ? "the output" : to.path,
                                     config_.format->name, to.encoder->refusal()),
                         to.rows > 0
                             ? "CAST it to one type, or write to a folder, where a change of type starts a new file."
                             : "Give its values one type, or write JSON.");
  }

  // A series goes on in a new file. That keeps the old columns too, or rows of two kinds would get a file each.
  void change_fields(Destination& to, const HeaderPtr& header) {
    if (to.file->is_stream() && !to.draft) {
      throw Error::failure(
          fmt::format("A row brings fields that the {} header, already written, lacks", config_.format->name),
          "Name the columns to write, or write to a file, which gets all of them.");
    }
    if (!to.rolls) return;
    const HeaderPtr all = to.encoder->header_with(header);
    finish_file(to);
    start_file(to);
    to.encoder->append(all, {}, to.out());
  }

  void keep_open(Destination& to) {
    if (std::exchange(to.listed_as_open, true)) return;
    open_.push_back(&to);
    if (open_.size() <= max_open_files) return;
    if (open_.front()->file) open_.front()->file->rest();
    open_.front()->listed_as_open = false;
    open_.pop_front();
  }

  FileSinkConfig config_;
  std::unique_ptr<OutputFormat> format_;
  const Write* write_ = nullptr;
  Surroundings* surroundings_ = nullptr;
  HeaderPtr fixed_header_;
  bool may_commit_ = false;
  std::map<std::string, Destination> destinations_;
  std::deque<Destination*> open_;
  std::deque<std::unique_ptr<PendingFile>> finished_;
  std::vector<std::string> committed_;
};

}  // namespace

std::unique_ptr<Sink> make_file_sink(FileSinkConfig config) { return std::make_unique<FileSink>(std::move(config)); }

}  // namespace penstock
