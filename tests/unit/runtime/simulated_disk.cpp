#include "runtime/simulated_disk.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <utility>

#include "base/error.h"

namespace penstock {
namespace {

std::string normal(const std::string& path) {
  std::string result = ("/" / std::filesystem::path(path)).lexically_normal();
  if (result.size() > 1 && result.ends_with('/')) result.pop_back();
  return result;
}

std::string parent_of(const std::string& path) { return normal(folder_of(path)); }

Error missing(const std::string& path) { return Error::failure("Cannot open " + path + ": No such file or directory"); }

}  // namespace

class SimulatedDisk::OpenFile final : public File {
 public:
  OpenFile(SimulatedDisk& disk, InodePtr inode) : disk_(disk), inode_(std::move(inode)) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    const std::scoped_lock lock(disk_.mutex_);
    return offset < inode_->bytes.size() ? inode_->bytes.copy(into.data(), into.size(), offset) : 0;
  }

  size_t read(std::span<char> into) override {
    const size_t count = read_at(offset_, into);
    offset_ += count;
    return count;
  }

  void write(std::string_view bytes) override {
    const std::scoped_lock lock(disk_.mutex_);
    if (!disk_.failed_) inode_->bytes += bytes.substr(0, bytes.size() / 2);
    disk_.step();
    inode_->bytes += bytes.substr(bytes.size() / 2);
  }

  void sync() override {
    const std::scoped_lock lock(disk_.mutex_);
    disk_.step();
    inode_->synced = inode_->bytes;
  }

 private:
  SimulatedDisk& disk_;
  InodePtr inode_;
  uint64_t offset_ = 0;
};

class SimulatedDisk::Lock final : public FileLock {
 public:
  Lock(SimulatedDisk& disk, InodePtr inode) : disk_(disk), inode_(std::move(inode)) { inode_->locked = true; }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() override {
    const std::scoped_lock lock(disk_.mutex_);
    inode_->locked = false;
  }

 private:
  SimulatedDisk& disk_;
  InodePtr inode_;
};

void SimulatedDisk::NameChange::apply(Names& names) const {
  if (!from.empty()) names.erase(from);
  if (!to.empty()) names[to] = inode;
}

SimulatedDisk::SimulatedDisk() { add_folders("/"); }

void SimulatedDisk::fail_after(size_t steps, Fault fault) {
  const std::scoped_lock lock(mutex_);
  steps_left_ = steps;
  fault_ = fault;
}

bool SimulatedDisk::has_failed() const {
  const std::scoped_lock lock(mutex_);
  return failed_;
}

bool SimulatedDisk::fails() {
  failed_ = failed_ || steps_left_-- == 0;
  return failed_;
}

void SimulatedDisk::step() {
  if (fails()) throw Error::failure(std::string(fault_ == Fault::full ? full_message : crash_message));
}

void SimulatedDisk::restart(Loss loss, std::mt19937& random) {
  const std::scoped_lock lock(mutex_);
  failed_ = false;
  steps_left_ = SIZE_MAX;
  if (loss == Loss::none) return;
  const auto is_kept = [&] { return loss == Loss::part && random() % 2 == 0; };
  for (const NameChange& change : std::exchange(unsynced_, {})) {
    if (is_kept()) change.apply(synced_names_);
  }
  names_ = synced_names_;
  for (const auto& [path, inode] : names_) {
    if (inode->bytes != inode->synced && is_kept()) {
      const auto same =
          static_cast<size_t>(std::ranges::mismatch(inode->bytes, inode->synced).in1 - inode->bytes.begin());
      inode->synced = inode->bytes.substr(0, same + random() % (inode->bytes.size() - same + 1));
    }
    inode->bytes = inode->synced;
  }
}

SimulatedDisk::InodePtr SimulatedDisk::make_inode(FileStatus::Kind kind, unsigned permissions) {
  return std::make_shared<Inode>(
      FileStatus{.kind = kind, .modified = unix_epoch, .permissions = permissions, .inode = ++inodes_});
}

const SimulatedDisk::InodePtr& SimulatedDisk::find(const std::string& path) const {
  const auto found = names_.find(normal(path));
  if (found == names_.end()) throw missing(path);
  return found->second;
}

void SimulatedDisk::change(NameChange change) {
  if (!change.to.empty()) find(parent_of(change.to));
  change.apply(names_);
  unsynced_.push_back(std::move(change));
}

void SimulatedDisk::settle_names(const std::string& folder) {
  const auto is_elsewhere = [&](const NameChange& change) {
    return parent_of(change.to.empty() ? change.from : change.to) != folder;
  };
  const auto settled = std::ranges::stable_partition(unsynced_, is_elsewhere);
  for (const NameChange& change : settled) change.apply(synced_names_);
  unsynced_.erase(settled.begin(), settled.end());
}

void SimulatedDisk::add_folders(const std::string& path) {
  for (std::string folder = normal(path); !names_.contains(folder); folder = parent_of(folder)) {
    synced_names_[folder] = names_[folder] = make_inode(FileStatus::Kind::folder, 0777);
  }
}

void SimulatedDisk::put(const std::string& path, std::string_view content) {
  const std::scoped_lock lock(mutex_);
  add_folders(folder_of(path));
  const InodePtr inode = make_inode(FileStatus::Kind::regular, usual_permissions);
  inode->synced = inode->bytes = content;
  change({.to = path, .inode = inode});
  settle_names(parent_of(path));
}

void SimulatedDisk::take(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  change({.from = path});
  settle_names(parent_of(path));
}

std::map<std::string, std::string> SimulatedDisk::files_below(const std::string& folder) const {
  const std::scoped_lock lock(mutex_);
  const std::string start = normal(folder) + "/";
  std::map<std::string, std::string> files;
  for (const auto& [path, inode] : names_) {
    if (path.starts_with(start) && inode->status.kind == FileStatus::Kind::regular) {
      files[path.substr(start.size())] = inode->bytes;
    }
  }
  return files;
}

std::optional<FileStatus> SimulatedDisk::status(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  const auto found = names_.find(normal(path));
  if (found == names_.end()) return std::nullopt;
  FileStatus status = found->second->status;
  status.size = found->second->bytes.size();
  return status;
}

std::vector<std::string> SimulatedDisk::list(const std::string& folder) {
  const std::scoped_lock lock(mutex_);
  find(folder);
  const std::string start = normal(folder) + "/";
  std::vector<std::string> paths;
  for (auto at = names_.lower_bound(start); at != names_.end() && at->first.starts_with(start); ++at) {
    if (folder_of(at->first) == start) paths.push_back(std::filesystem::path(folder) / name_of(at->first));
  }
  return paths;
}

std::vector<std::string> SimulatedDisk::glob(const std::string& pattern) {
  const std::scoped_lock lock(mutex_);
  const auto matches = [&](const std::string& path) {
    return fnmatch(pattern.c_str(), path.c_str(), FNM_PATHNAME) == 0;
  };
  return names_ | std::views::keys | std::views::filter(matches) | std::ranges::to<std::vector>();
}

std::string SimulatedDisk::resolve(const std::string& path) { return normal(path); }

std::unique_ptr<File> SimulatedDisk::open(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  return std::make_unique<OpenFile>(*this, find(path));
}

std::unique_ptr<File> SimulatedDisk::create(const std::string& path, unsigned permissions) {
  const std::scoped_lock lock(mutex_);
  step();
  if (names_.contains(normal(path))) throw Error::failure("Cannot create " + path + ": File exists");
  change({.to = normal(path), .inode = make_inode(FileStatus::Kind::regular, permissions)});
  return std::make_unique<OpenFile>(*this, find(path));
}

std::unique_ptr<File> SimulatedDisk::create_scratch(const std::string& /*folder*/) {
  const std::scoped_lock lock(mutex_);
  step();
  return std::make_unique<OpenFile>(*this, make_inode(FileStatus::Kind::regular, private_permissions));
}

std::unique_ptr<FileLock> SimulatedDisk::try_lock(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (!names_.contains(normal(path))) {
    step();
    change({.to = normal(path), .inode = make_inode(FileStatus::Kind::regular, usual_permissions)});
  }
  return find(path)->locked ? nullptr : std::make_unique<Lock>(*this, find(path));
}

void SimulatedDisk::make_folders(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (names_.contains(normal(path))) return;
  step();
  add_folders(path);
}

void SimulatedDisk::sync_folder(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  find(path);
  step();
  settle_names(normal(path));
}

void SimulatedDisk::truncate(const std::string& path, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  step();
  find(path)->bytes.resize(size);
}

void SimulatedDisk::rename(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(mutex_);
  step();
  change({normal(from), normal(to), find(from)});
  if (fault_ == Fault::crash) step();
  settle_names(parent_of(to));
}

void SimulatedDisk::remove(const std::string& path) noexcept {
  const std::scoped_lock lock(mutex_);
  const auto found = names_.find(normal(path));
  if (found == names_.end() || found->second->status.kind == FileStatus::Kind::folder) return;
  if (fault_ == Fault::full || !fails()) change({.from = found->first});
}

}  // namespace penstock
