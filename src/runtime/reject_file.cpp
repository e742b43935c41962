#include "runtime/reject_file.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "data/compare.h"
#include "data/packing.h"
#include "runtime/pending_file.h"

namespace penstock {
namespace {

constexpr size_t write_size = size_t{64} << 10;

class WholeRejectFile final : public RejectFile {
 public:
  WholeRejectFile(const Surroundings& surroundings, std::string path)
      : RejectFile(std::move(path)), surroundings_(surroundings) {}

  void create() override {
    if (!file_) file_.emplace(surroundings_.files, path(), FileSystem::private_permissions, surroundings_.spill_folder);
  }
  void write(std::string_view lines) override {
    create();
    file_->write(lines);
  }
  bool close() override {
    if (!file_) return false;
    file_->sync();
    file_->commit();
    return true;
  }

 private:
  const Surroundings& surroundings_;
  std::optional<PendingFile> file_;
};

// The file is opened anew after each checkpoint, so that it can be moved away or emptied while the job runs.
class RejectLog final : public RejectFile {
 public:
  RejectLog(FileSystem& files, const std::string& path, std::string usual_path)
      : RejectFile(path.empty() ? usual_path : path), files_(files), usual_path_(std::move(usual_path)) {}

  void create() override {
    const std::optional<FileStatus> found = files_.status(path());
    if (!found) {
      files_.make_folders(folder_of(path()));
      files_.create(path(), FileSystem::private_permissions);
    }
    // A run that crashed may have made the file and not synced its name.
    if (!found || (!is_named_durably_ && found->kind == FileStatus::Kind::regular))
      files_.sync_folder(folder_of(files_.resolve(path())));
    is_named_durably_ = true;
    if (!file_ || !found) file_ = files_.open_to_append(path());
  }
  void write(std::string_view lines) override {
    pending_.append(lines);
    if (pending_.size() >= write_size) flush();
  }
  bool close() override {
    flush();
    is_closed_ = true;
    return files_.status(path()).has_value();
  }

  void restore(const ConnectorState& state) override {
    if (!state.saved) return;
    Unpacker saved(*state.saved);
    const std::string_view named = saved.bytes();
    const std::string earlier(named.empty() ? usual_path_ : named);
    const auto size = saved.get<uint64_t>();
    const auto mark = saved.get<uint64_t>();
    const auto was_closed = saved.get<bool>();
    const std::optional<FileStatus> found = regular_status(earlier);
    if (was_closed || !found || found->size <= size || mark_of(earlier, size) != mark) return;
    files_.truncate(earlier, size);
    files_.open_to_append(earlier)->sync();
  }

  Settle save(Buffer& state) override {
    flush();
    const std::optional<FileStatus> found = files_.status(path());
    const bool is_stream = found && found->kind != FileStatus::Kind::regular;
    const uint64_t size = found && !is_stream ? found->size : 0;
    pack_bytes(state, path() == usual_path_ ? "" : files_.resolve(path()));
    state.put(size);
    state.put(mark_of(path(), size));
    state.put(is_closed_);
    if (!file_ || is_stream) return {};
    return [file = std::shared_ptr(std::move(file_))] { file->sync(); };
  }

 private:
  std::optional<FileStatus> regular_status(const std::string& file) const {
    const std::optional<FileStatus> found = files_.status(file);
    return found && found->kind == FileStatus::Kind::regular ? found : std::nullopt;
  }

  // Tells the file that was this long from another that has taken its place.
  uint64_t mark_of(const std::string& file, uint64_t size) const {
    std::string end(std::min<uint64_t>(size, 1024), '\0');
    if (size > 0) files_.open(file)->read_at(size - end.size(), end);
    return hash_bytes(end);
  }

  void flush() {
    if (pending_.empty()) return;
    create();
    file_->write(pending_.view());
    pending_.clear();
  }

  FileSystem& files_;
  std::string usual_path_;
  std::unique_ptr<File> file_;
  Buffer pending_;
  bool is_named_durably_ = false;
  bool is_closed_ = false;
};

}  // namespace

std::unique_ptr<RejectFile> make_whole_reject_file(const Surroundings& surroundings, std::string path) {
  return std::make_unique<WholeRejectFile>(surroundings, std::move(path));
}

std::unique_ptr<RejectFile> make_reject_log(const Surroundings& surroundings, const std::string& state_folder,
                                            const std::string& path) {
  return std::make_unique<RejectLog>(surroundings.files, path, reject_log_in(state_folder));
}

std::string reject_log_in(const std::string& state_folder) { return as_folder(state_folder) + "rejects.jsonl"; }

}  // namespace penstock
