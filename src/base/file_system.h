#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace penstock {

// An open file, closed when destroyed. Every failure throws an Error that names it.
class File {
 public:
  virtual ~File() = default;
  // Fills `into` unless the file ends first, and returns the count. Any thread may call it at any time.
  virtual size_t read_at(uint64_t offset, std::span<char> into) = 0;
  // Waits for the next bytes of a stream. Returns 0 only at its end.
  virtual size_t read(std::span<char> into) = 0;
  // Appends all of `bytes`.
  virtual void write(std::string_view bytes) = 0;
  // Returns once what was written would survive a power cut. Another thread may write meanwhile.
  virtual void sync() = 0;
};

struct FileStatus {
  enum class Kind : uint8_t { regular, folder, stream };
  Kind kind = Kind::regular;
  uint64_t size = 0;
  Time modified = 0;
  unsigned permissions = 0;
  uint64_t inode = 0;  // Follows a file through renames, but may be used again once it is removed.
};

// Held until it is destroyed, or the process dies.
class FileLock {
 public:
  virtual ~FileLock() = default;
};

// Replaceable, so that tests can fill the disk, fail any call or cut the power. Any thread may call it.
class FileSystem {
 public:
  static constexpr unsigned usual_permissions = 0666;
  static constexpr unsigned private_permissions = 0600;
  // As a path: standard input or standard output.
  static constexpr std::string_view standard_stream = "-";

  virtual ~FileSystem() = default;
  // Follows links. Empty if nothing is there.
  virtual std::optional<FileStatus> status(const std::string& path) = 0;
  // The paths of a folder's entries, or those that match a pattern, in no order.
  virtual std::vector<std::string> list(const std::string& folder) = 0;
  virtual std::vector<std::string> glob(const std::string& pattern) = 0;
  // The absolute path with links followed. Its end need not exist.
  virtual std::string resolve(const std::string& path) = 0;

  virtual std::unique_ptr<File> open(const std::string& path) = 0;
  // For a pipe, device or file that exists.
  virtual std::unique_ptr<File> open_to_append(const std::string& path) = 0;
  // Fails if the path exists. The file can also be read.
  virtual std::unique_ptr<File> create(const std::string& path, unsigned permissions) = 0;
  // A private file with no name, which vanishes when closed or when the process dies.
  virtual std::unique_ptr<File> create_scratch(const std::string& folder) = 0;

  // Creates the file if need be. Null if another holds the lock.
  virtual std::unique_ptr<FileLock> try_lock(const std::string& path) = 0;

  // Durably.
  virtual void make_folders(const std::string& path) = 0;
  // Returns once the names in a folder would survive a power cut: syncing a new file keeps only its bytes.
  virtual void sync_folder(const std::string& path) = 0;
  // Cuts a file back to this size. That lasts once the file is synced.
  virtual void truncate(const std::string& path, uint64_t size) = 0;
  // Replaces `to` in one step, durably.
  virtual void rename(const std::string& from, const std::string& to) = 0;
  // Does what it can: this is how failures are cleaned up.
  virtual void remove(const std::string& path) noexcept = 0;
};

FileSystem& local_file_system();

// The whole of a file or stream. Throws if it is longer than `limit`, naming `limit_setting`.
std::string read_whole(FileSystem& files, const std::string& path, size_t limit, std::string_view limit_setting);

// "a/b/c.txt" has the folder "a/b/", the name "c.txt" and the extension "txt", in lower case.
std::string folder_of(std::string_view path);
std::string name_of(std::string_view path);
std::string extension_of(std::string_view path);
// With a slash at its end, so that a name can be appended. The empty path stays empty.
std::string as_folder(std::string_view path);

}  // namespace penstock
