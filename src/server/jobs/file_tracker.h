#pragma once

#include <mutex>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/file_system.h"
#include "runtime/pending_file.h"

namespace penstock::server {

// Passes every call on, and notes which files a job's outputs start and finish.
class FileTracker final : public FileSystem {
 public:
  explicit FileTracker(FileSystem& files) : files_(files) {}

  // Before the job runs.
  void watch(const std::string& folder) { folders_.push_back(as_folder(files_.resolve(folder))); }
  // Those since the last call, in order.
  std::vector<std::string> take_finished() {
    const std::scoped_lock turn(mutex_);
    return std::exchange(finished_, {});
  }
  // The `_tmp_` files that were started and are still there.
  std::set<std::string> unfinished() {
    const std::scoped_lock turn(mutex_);
    return unfinished_;
  }

  std::unique_ptr<File> create(const std::string& path, unsigned permissions) override {
    std::unique_ptr<File> file = files_.create(path, permissions);
    const std::scoped_lock turn(mutex_);
    if (is_open_output(path)) unfinished_.insert(path);
    return file;
  }
  void rename(const std::string& from, const std::string& to) override {
    files_.rename(from, to);
    const std::scoped_lock turn(mutex_);
    unfinished_.erase(from);
    if (is_open_output(from)) finished_.push_back(files_.resolve(to));
  }
  void remove(const std::string& path) noexcept override {
    files_.remove(path);
    const std::scoped_lock turn(mutex_);
    unfinished_.erase(path);
  }

  std::optional<FileStatus> status(const std::string& path) override { return files_.status(path); }
  std::vector<std::string> list(const std::string& folder) override { return files_.list(folder); }
  std::vector<std::string> glob(const std::string& pattern) override { return files_.glob(pattern); }
  std::string resolve(const std::string& path) override { return files_.resolve(path); }
  std::unique_ptr<File> open(const std::string& path) override { return files_.open(path); }
  std::unique_ptr<File> open_to_append(const std::string& path) override { return files_.open_to_append(path); }
  std::unique_ptr<File> create_scratch(const std::string& folder) override { return files_.create_scratch(folder); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return files_.try_lock(path); }
  void make_folders(const std::string& path) override { files_.make_folders(path); }
  void sync_folder(const std::string& path) override { files_.sync_folder(path); }
  void truncate(const std::string& path, uint64_t size) override { files_.truncate(path, size); }

 private:
  bool is_open_output(const std::string& path) {
    if (!name_of(path).starts_with(PendingFile::name_start)) return false;
    const std::string resolved = files_.resolve(path);
    return std::ranges::any_of(folders_, [&](const std::string& folder) { return resolved.starts_with(folder); });
  }

  FileSystem& files_;
  std::vector<std::string> folders_;
  std::mutex mutex_;
  std::vector<std::string> finished_;
  std::set<std::string> unfinished_;
};

}  // namespace penstock::server
