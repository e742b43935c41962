#include "base/file_system.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/units.h"

namespace penstock {
namespace {

// Repeats a system call that a stray signal cut short, and throws if it fails.
template <class Call>
auto checked(std::string_view action, const std::string& path, Call call) {
  for (;;) {
    const auto result = call();
    if (result >= 0) return result;
    if (errno == EPIPE) throw Error::failure(fmt::format("The reader of {} closed it before the run finished", path));
    if (errno != EINTR || blocking_call_abandoned()) {
      throw_if_interrupted();
      throw Error::from_errno(action, path);
    }
  }
}

void check(const std::error_code& problem, std::string_view action, const std::string& path) {
  if (problem) throw Error::failure(fmt::format("Cannot {} {}: {}", action, path, problem.message()));
}

class LocalFile final : public File {
 public:
  LocalFile(int descriptor, std::string name, bool durable = false)
      : descriptor_(descriptor), name_(std::move(name)), durable_(durable) {}
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override {
    if (descriptor_ > STDERR_FILENO) ::close(descriptor_);
  }

  size_t read_at(uint64_t offset, std::span<char> into) override {
    size_t filled = 0;
    for (ssize_t count = 1; count > 0 && filled < into.size(); filled += static_cast<size_t>(count)) {
      count = checked("read", name_, [&] {
        return ::pread(descriptor_, into.data() + filled, into.size() - filled, static_cast<off_t>(offset + filled));
      });
    }
    return filled;
  }

  size_t read(std::span<char> into) override {
    return static_cast<size_t>(checked("read", name_, [&] { return ::read(descriptor_, into.data(), into.size()); }));
  }

  void write(std::string_view bytes) override {
    unflushed_ += bytes.size();
    while (!bytes.empty()) {
      const auto count = checked("write", name_, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); });
      bytes.remove_prefix(static_cast<size_t>(count));
    }
    // Starting the disk early leaves `sync` little to wait for.
    if (durable_ && unflushed_ >= flush_interval) {
      ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
      unflushed_ = 0;
    }
  }

  void sync() override {
    checked("write", name_, [&] { return ::fsync(descriptor_) < 0 && errno != EINVAL ? -1 : 0; });
  }

 private:
  static constexpr size_t flush_interval = size_t{8} << 20;

  int descriptor_;
  std::string name_;
  bool durable_;
  size_t unflushed_ = 0;
};

class LocalLock final : public FileLock {
 public:
  LocalLock(int descriptor, std::string name) : file_(descriptor, std::move(name)) {}

 private:
  LocalFile file_;
};

int open_descriptor(std::string_view action, const std::string& path, int flags, unsigned permissions = 0) {
  return checked(action, path, [&] { return ::open(path.c_str(), flags | O_CLOEXEC, permissions); });
}

class LocalFileSystem final : public FileSystem {
 public:
  std::optional<FileStatus> status(const std::string& path) override {
    using enum FileStatus::Kind;
    // An inherited descriptor may lead to a regular file, but is not ours to replace.
    if (path == standard_stream || path.starts_with("/dev/std") || path.starts_with("/dev/fd/")) {
      return FileStatus{.kind = stream};
    }
    struct stat found{};
    if (::stat(path.c_str(), &found) < 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      throw Error::from_errno("reach", path);
    }
    const FileStatus::Kind other = S_ISDIR(found.st_mode) ? folder : stream;
    return FileStatus{.kind = S_ISREG(found.st_mode) ? regular : other,
                      .size = static_cast<uint64_t>(found.st_size),
                      .modified = unix_epoch + found.st_mtim.tv_sec * one_second + found.st_mtim.tv_nsec / 100,
                      .permissions = found.st_mode & 0777,
                      .inode = found.st_ino};
  }

  std::vector<std::string> list(const std::string& folder) override {
    std::error_code problem;
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::directory_iterator(folder, problem)) paths.push_back(entry.path());
    check(problem, "list", folder);
    return paths;
  }

  std::vector<std::string> glob(const std::string& pattern) override {
    glob_t found{};
    const auto stop_unless_missing = [](const char*, int code) { return code == ENOENT || code == ENOTDIR ? 0 : 1; };
    const int outcome = ::glob(pattern.c_str(), GLOB_NOSORT | GLOB_BRACE, stop_unless_missing, &found);
    std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
    ::globfree(&found);
    if (outcome != 0 && outcome != GLOB_NOMATCH) throw Error::from_errno("list", pattern);
    return paths;
  }

  std::string resolve(const std::string& path) override {
    std::error_code problem;
    std::string resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path), problem);
    check(problem, "reach", path);
    return resolved;
  }

  std::unique_ptr<File> open(const std::string& path) override {
    if (path == standard_stream) return std::make_unique<LocalFile>(STDIN_FILENO, "standard input");
    return std::make_unique<LocalFile>(open_descriptor("open", path, O_RDONLY), path);
  }

  std::unique_ptr<File> open_to_append(const std::string& path) override {
    if (path == standard_stream) return std::make_unique<LocalFile>(STDOUT_FILENO, "standard output");
    return std::make_unique<LocalFile>(open_descriptor("open", path, O_WRONLY | O_APPEND), path, true);
  }

  std::unique_ptr<File> create(const std::string& path, unsigned permissions) override {
    const int descriptor = open_descriptor("create", path, O_RDWR | O_CREAT | O_EXCL, permissions);
    return std::make_unique<LocalFile>(descriptor, path, true);
  }

  std::unique_ptr<File> create_scratch(const std::string& folder) override {
    const std::string name = "a spill file in " + folder;
    std::string path = folder + "/penstock-XXXXXX";
    const int descriptor = checked("create", name, [&] { return ::mkostemp(path.data(), O_CLOEXEC); });
    remove(path);
    return std::make_unique<LocalFile>(descriptor, name);
  }

  std::unique_ptr<FileLock> try_lock(const std::string& path) override {
    const int descriptor = open_descriptor("create", path, O_RDWR | O_CREAT, usual_permissions);
    auto lock = std::make_unique<LocalLock>(descriptor, path);
    if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return lock;
    if (errno == EWOULDBLOCK) return nullptr;
    throw Error::from_errno("lock", path);
  }

  void make_folders(const std::string& path) override {
    std::filesystem::path reached;
    for (const std::filesystem::path& name : std::filesystem::path(path)) {
      const std::string parent = reached;
      reached /= name;
      std::error_code problem;
      if (std::filesystem::create_directory(reached, problem)) sync_folder(parent);
      check(problem, "create the folder", path);
    }
  }

  void sync_folder(const std::string& path) override {
    const std::string folder = path.empty() ? "." : path;
    LocalFile(open_descriptor("open", folder, O_RDONLY | O_DIRECTORY), folder).sync();
  }

  void truncate(const std::string& path, uint64_t size) override {
    checked("write", path, [&] { return ::truncate(path.c_str(), static_cast<off_t>(size)); });
  }

  void rename(const std::string& from, const std::string& to) override {
    checked("create", to, [&] { return ::rename(from.c_str(), to.c_str()); });
    sync_folder(folder_of(to));
  }

  void remove(const std::string& path) noexcept override { ::unlink(path.c_str()); }
};

}  // namespace

FileSystem& local_file_system() {
  static LocalFileSystem files;
  return files;
}

std::string read_whole(FileSystem& files, const std::string& path, size_t limit, std::string_view limit_setting) {
  const std::unique_ptr<File> file = files.open(path);
  std::string text;
  std::array<char, 16384> block{};
  while (const size_t count = file->read(block)) {
    text.append(block.data(), count);
    if (text.size() > limit) {
      throw Error::authoring(fmt::format("{} is over the limit of {}", path, format_size(limit)), {},
                             fmt::format("Raise it with --set {}=SIZE.", limit_setting));
    }
  }
  return text;
}

std::string as_folder(std::string_view path) {
  return std::string(path) + (path.empty() || path.ends_with('/') ? "" : "/");
}

std::string folder_of(std::string_view path) { return std::string(path.substr(0, path.rfind('/') + 1)); }

std::string name_of(std::string_view path) { return std::string(path.substr(path.rfind('/') + 1)); }

std::string extension_of(std::string_view path) {
  const std::string name = name_of(path);
  const size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : fold_name(name.substr(dot + 1));
}

}  // namespace penstock
