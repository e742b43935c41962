#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "connectors/file/input_files.h"

namespace penstock {

bool is_compressed(const std::string& path);
std::optional<InputFile> regular_file(FileSystem& files, const std::string& path);

// The names that a file may have been rotated from, each with whether the number comes last, as in `app.log.1` and
// unlike in `app-1.log`.
std::vector<std::pair<std::string, bool>> rotated_from(const std::string& path);

// A file whose name is a rotated form of a followed one.
struct Sibling {
  InputFile file;
  bool has_suffix = false;
};

// The siblings of followed names, as they were at one time.
class Siblings {
 public:
  Siblings(FileSystem& files, FileTree& tree, std::set<std::string> names);

  bool has_folder_of(const std::string& name) const { return folders_.contains(folder_of(name)); }
  // The oldest first.
  const std::vector<Sibling>& of(const std::string& name) { return by_name_[name]; }
  // Among the name's siblings, or else anywhere in its folder.
  std::optional<InputFile> find_inode(const std::string& name, uint64_t inode);
  // Whether they are the same now, so that what was learnt from them since did not fall amid a rotation.
  bool are_still(const std::string& name);

 private:
  using ByName = std::map<std::string, std::vector<Sibling>>;

  std::vector<std::string> paths_in(const std::string& folder) const;
  // Of all names, unless `only` is one.
  void add_folder(const std::string& folder, const std::string& only, ByName& found) const;

  FileSystem& files_;
  FileTree& tree_;
  std::set<std::string> names_;
  std::set<std::string> folders_;
  ByName by_name_;
};

}  // namespace penstock
