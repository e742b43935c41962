#pragma once

#include <functional>
#include <map>
#include <string>

#include "connectors/file/input_files.h"
#include "runtime/outage.h"

namespace penstock {

// Archives or deletes files, once a checkpoint that covers them is durable.
class Disposal {
 public:
  // All outlive it.
  Disposal(const FileSourceConfig& config, const FileTree& tree, Surroundings& surroundings);

  // The file has been read to its end.
  void add(const std::string& path, const FileStatus& status) { unsaved_[path] = status; }
  void save();
  // Calls `on_gone` for each file that is now gone for good. One that has changed since is left where it is, and one
  // that is being written or cannot be moved is tried again next time.
  void commit(const std::function<void(const std::string&)>& on_gone);
  bool has_saved_work() const { return !saved_.empty(); }

 private:
  void archive(const std::string& path, const FileStatus& status);
  void copy(const std::string& from, const std::string& to, const FileStatus& status);
  void remove(const std::string& path);

  const FileSourceConfig& config_;
  const FileTree& tree_;
  FileSystem& files_;
  Outage outage_;
  std::map<std::string, FileStatus> unsaved_;
  std::map<std::string, FileStatus> saved_;
};

}  // namespace penstock
