#include "connectors/file/siblings.h"

#include <algorithm>

#include "base/text.h"
#include "formats/streams/compression.h"

namespace penstock {
namespace {

// What `text` may have been before a number or date was added, as in `.1` or `-2024-03-05`; the shortest last.
std::vector<std::string> before_numbering(std::string_view text) {
  std::vector<std::string> found;
  for (size_t end = text.size(); end > 0 && std::string_view("0123456789-._T:").contains(text[end - 1]); --end) {
    if (end < text.size() && is_digit(text[end]) && std::string_view("-._").contains(text[end - 1])) {
      found.emplace_back(text.substr(0, end - 1));
    }
  }
  return found;
}

std::string_view without_compression(std::string_view path) {
  return compression_by_name(path) == Compression::none ? path : path.substr(0, path.rfind('.'));
}

}  // namespace

bool is_compressed(const std::string& path) { return compression_by_name(path) != Compression::none; }

std::optional<InputFile> regular_file(FileSystem& files, const std::string& path) {
  const std::optional<FileStatus> status = files.status(path);
  if (!status || status->kind != FileStatus::Kind::regular) return std::nullopt;
  return InputFile{.path = path, .status = *status};
}

std::vector<std::pair<std::string, bool>> rotated_from(const std::string& path) {
  const std::string_view plain = without_compression(path);
  std::vector<std::pair<std::string, bool>> names;
  for (std::string& name : before_numbering(plain)) names.emplace_back(std::move(name), true);
  if (plain.size() < path.size()) names.emplace_back(plain, true);
  if (const size_t dot = plain.rfind('.'); dot != std::string_view::npos) {
    for (std::string& stem : before_numbering(plain.substr(0, dot)))
      names.emplace_back(stem += plain.substr(dot), false);
  }
  return names;
}

Siblings::Siblings(FileSystem& files, FileTree& tree, std::set<std::string> names)
    : files_(files), tree_(tree), names_(std::move(names)) {
  for (const std::string& name : names_) folders_.insert(folder_of(name));
  std::erase_if(folders_, [&](const std::string& folder) { return !files.status(folder + "."); });
  for (const std::string& folder : folders_) add_folder(folder, "", by_name_);
  for (auto& [name, siblings] : by_name_) {
    // Of two with one time, the higher number is the older.
    std::ranges::reverse(siblings);
    std::ranges::stable_sort(siblings, {}, [](const Sibling& sibling) { return sibling.file.status.modified; });
  }
}

std::vector<std::string> Siblings::paths_in(const std::string& folder) const {
  std::vector<std::string> paths = files_.list(folder + ".");
  for (std::string& path : paths) path = folder + name_of(path);
  return paths;
}

void Siblings::add_folder(const std::string& folder, const std::string& only, ByName& found) const {
  std::vector<std::string> paths = paths_in(folder);
  std::ranges::sort(paths);
  for (const std::string& path : paths) {
    // While both are there, the compressed one may be unfinished.
    if (is_compressed(path) && std::ranges::binary_search(paths, without_compression(path))) continue;
    for (const auto& [name, has_suffix] : rotated_from(path)) {
      if (!(only.empty() ? names_.contains(name) : name == only) || names_.contains(path) || tree_.is_own(path))
        continue;
      if (const std::optional<InputFile> file = regular_file(files_, path)) found[name].push_back({*file, has_suffix});
    }
  }
}

std::optional<InputFile> Siblings::find_inode(const std::string& name, uint64_t inode) {
  for (const Sibling& sibling : of(name)) {
    if (sibling.file.status.inode == inode) return sibling.file;
  }
  for (const std::string& path : paths_in(folder_of(name))) {
    std::optional<InputFile> file = regular_file(files_, path);
    if (file && file->status.inode == inode) return file;
  }
  return std::nullopt;
}

bool Siblings::are_still(const std::string& name) {
  const auto places = [](const std::vector<Sibling>& siblings) {
    std::map<std::string, uint64_t> inodes;
    for (const Sibling& sibling : siblings) inodes[sibling.file.path] = sibling.file.status.inode;
    return inodes;
  };
  ByName now;
  add_folder(folder_of(name), name, now);
  return places(now[name]) == places(of(name));
}

}  // namespace penstock
