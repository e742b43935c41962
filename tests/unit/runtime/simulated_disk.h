#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <set>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace penstock {

// A file system in memory that knows what has been synced, and that can fail at any step of any change. Paths are
// absolute. Any thread may call it.
class SimulatedDisk final : public FileSystem {
 public:
  enum class Fault : uint8_t {
    crash,  // The process is gone: nothing that it does from then on has any effect.
    full,   // Files can still be read and removed.
  };
  // What becomes of the bytes and names that were not synced.
  enum class Loss : uint8_t {
    none,  // Only the process died. They are still not synced.
    all,
    part,  // A file keeps the start of its new bytes, and each change of a name is kept or not.
  };
  static constexpr std::string_view full_message = "The disk is full";
  static constexpr std::string_view crash_message = "The process has crashed";

  SimulatedDisk();

  // After so many more steps. A write that fails gets half of its bytes through.
  void fail_after(size_t steps, Fault fault);
  bool has_failed() const;
  // Mends the fault. No file may be open.
  void restart(Loss loss, std::mt19937& random);

  // These are durable at once, and never fail.
  void put(const std::string& path, std::string_view content);
  void take(const std::string& path);
  // The files at any depth below a folder, by their paths within it.
  std::map<std::string, std::string> files_below(const std::string& folder) const;

  std::optional<FileStatus> status(const std::string& path) override;
  std::vector<std::string> list(const std::string& folder) override;
  std::vector<std::string> glob(const std::string& pattern) override;
  std::string resolve(const std::string& path) override;
  std::unique_ptr<File> open(const std::string& path) override;
  std::unique_ptr<File> open_to_append(const std::string& path) override { return open(path); }
  std::unique_ptr<File> create(const std::string& path, unsigned permissions) override;
  std::unique_ptr<File> create_scratch(const std::string& folder) override;
  std::unique_ptr<FileLock> try_lock(const std::string& path) override;
  void make_folders(const std::string& path) override;
  void sync_folder(const std::string& path) override;
  void truncate(const std::string& path, uint64_t size) override;
  void rename(const std::string& from, const std::string& to) override;
  void remove(const std::string& path) noexcept override;

 private:
  struct Inode {
    FileStatus status;
    std::string bytes;
    std::string synced;
    bool locked = false;
  };
  using InodePtr = std::shared_ptr<Inode>;
  using Names = std::map<std::string, InodePtr>;
  // Takes one name away, gives one, or both in one step.
  struct NameChange {
    std::string from;
    std::string to;
    InodePtr inode;

    void apply(Names& names) const;
  };
  class OpenFile;
  class Lock;

  // These need the mutex.
  bool fails();
  void step();
  InodePtr make_inode(FileStatus::Kind kind, unsigned permissions);
  const InodePtr& find(const std::string& path) const;
  void change(NameChange change);
  void settle_names(const std::string& folder);
  void add_folders(const std::string& path);

  mutable std::mutex mutex_;
  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_;
  uint64_t inodes_ = 0;
  size_t steps_left_ = SIZE_MAX;
  Fault fault_ = Fault::crash;
  bool failed_ = false;
};

}  // namespace penstock
