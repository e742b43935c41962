#pragma once

#include <string>
#include <vector>

namespace penstock::server {

// Drafts, resources, files and a hub, which its members share. All paths are resolved and end in a slash.
struct Workspace {
  std::string name;
  std::string folder;
  std::vector<std::string> allowed_folders;  // What its flows may reach beside `files_folder`.

  std::string files_folder() const { return folder + "files/"; }
  std::string hub_folder() const { return folder + "hub/"; }
  std::string jobs_folder() const { return folder + "jobs/"; }
  std::string samples_folder() const { return folder + "samples/"; }
  std::string sessions_folder() const { return folder + "sessions/"; }
};

}  // namespace penstock::server
