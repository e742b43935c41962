#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "connectors/file/followed_file.h"
#include "connectors/file/siblings.h"

namespace penstock {

// A followed name, and the files that it has stood for, in the order in which they were found.
struct Log {
  InputFile name;
  std::list<FollowedFile> files;
  PartitionId partition = 0;
  bool has_turn = false;  // It is among those that wait to be read.
};

// Keeps track of which file is which, as they are renamed, copied, truncated, compressed and deleted.
class Rotations {
 public:
  // Both outlive it.
  Rotations(Following& following, FileTree& tree) : following_(following), tree_(tree) {}

  // In the order of their numbers.
  void restore(const std::string& name, std::string path, const FollowedFile::Record& record, std::string learnt);
  // Returns whether files were found, moved or lost.
  bool update(const FileListing& listing);

  // Whether the last update fell amid a rotation, and should soon be repeated.
  bool is_unsettled() const { return !unsettled_.empty(); }
  std::map<std::string, Log>& logs() { return logs_; }
  // The numbers of the files that it has forgotten since the last call.
  std::vector<uint64_t> take_forgotten() { return std::exchange(forgotten_, {}); }

 private:
  Log& log_of(const InputFile& name);
  void add_logs(const FileListing& listing);
  void find_siblings();
  bool find_again(Log& log, FollowedFile& file);
  void handle_loss(Log& log, FollowedFile& file);
  bool move_to_copy(const Log& log, FollowedFile& file, const InputFile& copy, bool may_be_shorter);
  void take_new_files(Log& log);
  bool is_copy(Log& log, const InputFile& sibling);
  void take(Log& log, const InputFile& file, Time horizon);
  void tidy(Log& log);
  // Asked before each step that cannot be taken back. If not, the log waits for the next update.
  bool is_still(const Log& log);
  FileSystem& files() { return following_.scan.surroundings.files; }
  bool is_known(const InputFile& file) const { return inodes_.contains({folder_of(file.path), file.status.inode}); }
  void tell_once(const std::string& path, const Diagnostic& message);

  Following& following_;
  FileTree& tree_;
  std::map<std::string, Log> logs_;
  uint64_t next_number_ = 0;
  PartitionId next_partition_ = 0;
  std::set<uint64_t> slots_;
  std::vector<uint64_t> forgotten_;
  std::map<std::string, FileStatus> copies_;    // Files that were found to hold nothing new.
  std::map<std::string, Duration> first_seen_;  // Of files that may yet turn out to be copies.
  std::set<std::string> told_;

  // For one update.
  const FileListing* listing_ = nullptr;
  bool has_changed_ = false;
  std::optional<Siblings> siblings_;
  std::set<const Log*> unsettled_;
  std::set<std::pair<std::string, uint64_t>> inodes_;  // By folder, as an inode is unique only on its device.
};

}  // namespace penstock
