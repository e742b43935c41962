#include "server/guard/reach.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace penstock::server {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;

bool lies_in(const std::string& path, const std::string& folder) { return as_folder(path).starts_with(folder); }

bool lies_in_any(const std::string& path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) { return lies_in(path, folder); });
}

bool climbs(std::string_view path) { return std::ranges::contains(split(path, '/'), ".."); }

// It is the same whatever lies there, so that it tells nothing of what is out of reach.
Error out_of_reach(const std::string& path) {
  return Error::authoring(fmt::format("The workspace may not reach {}", path), {},
                          "Use a path within its files, or ask an owner to allow the folder in its settings.");
}

// Unlike realpath, it takes a missing end, and follows a link to nothing, through which a file could be created.
std::string follow_links(const std::string& path) {
  fs::path reached = "/";
  std::vector<fs::path> pending;
  const auto visit_next = [&](const fs::path& names) {
    const std::vector<fs::path> parts(names.begin(), names.end());
    pending.insert(pending.end(), parts.rbegin(), parts.rend());
  };
  visit_next(path);
  bool is_missing = false;
  for (int links = 0; !pending.empty();) {
    const fs::path name = std::move(pending.back());
    pending.pop_back();
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      // Making the folders of such a path would make the missing one too.
      if (is_missing) throw out_of_reach(path);
      reached = reached.parent_path();
      continue;
    }
    reached /= name;
    if (reached == "/proc" || reached == "/sys") throw out_of_reach(path);
    std::error_code problem;
    const fs::path target = fs::read_symlink(reached, problem);
    if (problem) {
      is_missing |= problem != std::errc::invalid_argument;
      continue;
    }
    if (++links > most_links) throw out_of_reach(path);
    reached = reached.parent_path();
    visit_next(target);
  }
  return reached;
}

class ConfinedFiles final : public FileSystem {
 public:
  ConfinedFiles(Reach reach, std::vector<std::string> own_folders)
      : reach_(std::move(reach)), own_folders_(std::move(own_folders)) {}

  std::optional<FileStatus> status(const std::string& path) override { return local_.status(checked(path)); }
  std::vector<std::string> list(const std::string& folder) override {
    return is_own(folder) ? local_.list(folder) : within_reach(local_.list(checked(folder)));
  }
  std::vector<std::string> glob(const std::string& pattern) override { return within_reach(local_.glob(pattern)); }
  std::string resolve(const std::string& path) override {
    std::string resolved = local_.resolve(path);
    if (lies_in_any(resolved, own_folders_) && !lies_in_any(path, own_folders_)) throw out_of_reach(path);
    return resolved;
  }

  std::unique_ptr<File> open(const std::string& path) override { return local_.open(checked(path)); }
  std::unique_ptr<File> open_to_append(const std::string& path) override {
    return local_.open_to_append(checked(path));
  }
  std::unique_ptr<File> create(const std::string& path, unsigned permissions) override {
    return local_.create(checked(path), permissions);
  }
  // No flow chooses this folder, and the file has no name.
  std::unique_ptr<File> create_scratch(const std::string& folder) override { return local_.create_scratch(folder); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return local_.try_lock(checked(path)); }

  void make_folders(const std::string& path) override { local_.make_folders(checked(path)); }
  void sync_folder(const std::string& path) override { local_.sync_folder(path); }
  void truncate(const std::string& path, uint64_t size) override { local_.truncate(checked(path), size); }
  void rename(const std::string& from, const std::string& to) override { local_.rename(checked(from), checked(to)); }
  void remove(const std::string& path) noexcept override {
    if (is_own(path) || is_within_reach(path)) local_.remove(path);
  }

 private:
  bool is_own(const std::string& path) const { return lies_in_any(path, own_folders_) && !climbs(path); }

  const std::string& checked(const std::string& path) const {
    if (!is_own(path)) reach_.resolve(path);
    return path;  // NOLINT(bugprone-return-const-ref-from-parameter): it is used within the caller's expression.
  }

  bool is_within_reach(const std::string& path) const noexcept {
    try {
      reach_.resolve(path);
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  std::vector<std::string> within_reach(std::vector<std::string> paths) const {
    std::erase_if(paths, [&](const std::string& path) { return !is_within_reach(path); });
    return paths;
  }

  FileSystem& local_ = local_file_system();
  Reach reach_;
  std::vector<std::string> own_folders_;
};

}  // namespace

std::string Reach::resolve(const std::string& path) const {
  if (path == FileSystem::standard_stream) {
    throw Error::authoring("A flow on the server has no standard input or output", {}, "Give a file or a folder.");
  }
  if (!path.starts_with('/') || path.contains('\0')) throw out_of_reach(path);
  std::string resolved = follow_links(path);
  if (!lies_in(resolved, files_folder) && (lies_in(resolved, data_folder) || !lies_in_any(resolved, allowed_folders))) {
    throw out_of_reach(path);
  }
  std::error_code ignored;
  if (fs::is_other(fs::status(resolved, ignored))) {
    throw Error::authoring(fmt::format("{} is a device, pipe or socket", path), {}, "Give a file or a folder.");
  }
  return resolved;
}

void Reach::check_pattern(const std::string& folder, std::string_view rest, bool is_output) const {
  const std::string start = as_folder(resolve(folder));
  if (rest.contains('\0') || climbs(rest) || (is_output && data_folder.starts_with(start))) {
    throw Error::authoring("This path could lead out of the workspace's reach", {},
                           "Start it with the folder that it stays in, and put no '..' after that.");
  }
}

std::unique_ptr<FileSystem> confine_files(Reach reach, std::vector<std::string> own_folders) {
  for (std::string& folder : own_folders) folder = as_folder(folder);
  std::erase(own_folders, "");
  return std::make_unique<ConfinedFiles>(std::move(reach), std::move(own_folders));
}

}  // namespace penstock::server
