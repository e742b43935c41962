#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <string>
#include <string_view>

#include "runtime/connector.h"

namespace penstock {

// A map that is part of a connector's state, and whose checkpoints cost only what has changed: the latest changes lie
// in the checkpoint itself, and older ones in a file that is appended to.
class Ledger {
 public:
  using Entries = absl::flat_hash_map<std::string, std::string>;

  // `saved` is what `save` wrote, or empty. Throws if the file is damaged.
  Ledger(FileSystem& files, std::string folder, std::string_view saved);

  const Entries& entries() const { return entries_; }
  // An empty value removes the key.
  void put(const std::string& key, std::string value);

  // Writes to the end of the state.
  Connector::Settle save(Buffer& state);
  // Once what was saved last is durable.
  void commit();

 private:
  std::string path_of(uint64_t generation) const;
  void load_file();
  void apply(std::string_view changes, bool are_recent);
  void set(const std::string& key, std::string value);
  void append(const Entries& entries);
  void start_generation();

  FileSystem& files_;
  std::string folder_;
  Entries entries_;
  uint64_t entry_bytes_ = 0;
  Entries recent_;           // Changes that the file lacks.
  uint64_t generation_ = 0;  // Numbers the file; 0 if there is none.
  uint64_t file_size_ = 0;
  std::shared_ptr<File> file_;
  bool has_old_files_ = true;
};

}  // namespace penstock
