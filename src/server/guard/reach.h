#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/file_system.h"

namespace penstock::server {

// The files that a workspace may reach. The folders are resolved, and end in a slash.
struct Reach {
  std::string data_folder;
  std::string files_folder;
  std::vector<std::string> allowed_folders;

  // The path with links and `..` followed. Throws an authoring Error unless it is absolute, within reach, and a plain
  // file, a folder or missing.
  std::string resolve(const std::string& path) const;
  // For a glob, or an output's path with fields in it: `folder` is what precedes the name with the first of those.
  void check_pattern(const std::string& folder, std::string_view rest, bool is_output) const;
};

// Reaches only that, and `own_folders`, where the engine keeps its hub and state. Those it reaches only by paths that
// spell them out, so no link or glob leads there. What is out of reach is left out of listings.
std::unique_ptr<FileSystem> confine_files(Reach reach, std::vector<std::string> own_folders);

}  // namespace penstock::server
