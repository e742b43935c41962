#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "data/packing.h"
#include "runtime/connector.h"
#include "runtime/pending_file.h"

namespace penstock {

// The `_tmp_` files of an output that checkpoints: which are to be synced, kept and removed.
//
// Their names bear a mark that is the output's own, so that recovery removes orphans and nothing else. It looks for
// them in the output's root, in the state folder, beside the files that the checkpoint names, and in the folders
// listed since: a folder is listed, durably, before a file is created in it.
class Temporaries {
 public:
  // `root` is the folder that all the output's paths start with.
  Temporaries(Surroundings& surroundings, const ConnectorState& state, std::string root);

  std::unique_ptr<PendingFile> create(const std::string& path);
  // A private file in the state folder.
  std::unique_ptr<PendingFile> create_spool();
  // Removes a file once no checkpoint needs it.
  void retire(std::unique_ptr<PendingFile> file);

  // Paths are saved relative to the root, which is spelled otherwise in a run from another folder.
  void save_path(std::string_view path, Buffer& out) const;
  std::string restore_path(Unpacker& in) const;

  // The file outlives this run, and the next `settle` makes what it holds durable.
  void save(PendingFile& file, Buffer& out);
  // Ends a checkpoint's saves.
  Connector::Settle settle();
  void commit();

  // Cuts a saved file back to what it held. If it is gone, throws or, with `may_be_gone`, gives null.
  std::unique_ptr<PendingFile> restore(Unpacker& in, bool may_be_gone);
  void expect_orphans_in(const std::string& folder) { searched_.insert(folder); }
  // After all that was saved has been restored, and before anything is created.
  void remove_orphans();

 private:
  void list_folder(const std::string& folder);
  std::vector<std::string> marked_files_in(const std::string& folder) const;

  Surroundings& surroundings_;
  FileSystem& files_;
  std::string root_;
  std::string state_folder_;
  std::string mark_;

  std::unique_ptr<PendingFile> folder_list_;  // Since the last checkpoint.
  std::set<std::string> listed_;
  std::vector<std::string> unsynced_;
  std::set<std::string> unsynced_folders_;
  std::vector<std::string> retired_;    // Since the last checkpoint.
  std::vector<std::string> removable_;  // Once that is durable.

  std::set<std::string> searched_;
  std::set<std::string> restored_;  // Names, without their folders.
};

// A file that a checkpoint needs is not as it was left. `problem` ends the sentence.
Error spoiled_file(const std::string& path, std::string_view problem);

}  // namespace penstock
