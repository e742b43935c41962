#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <string_view>

#include "runtime/state/journal.h"

namespace penstock {

// A map that is part of a connector's state, and whose checkpoints cost only what has changed: the latest changes lie
// in the checkpoint itself, and older ones in a journal.
class Ledger {
 public:
  using Entries = absl::flat_hash_map<std::string, std::string>;

  // `saved` is what `save` wrote, or empty. Throws if the journal is damaged.
  Ledger(FileSystem& files, const std::string& folder, std::string_view saved);

  const Entries& entries() const { return entries_; }
  // An empty value removes the key.
  void put(const std::string& key, std::string value);

  // Writes to the end of the state.
  Connector::Settle save(Buffer& state);
  // Once what was saved last is durable.
  void commit() { journal_.remove_old(); }

 private:
  void set(const std::string& key, std::string value);
  void append(const Entries& entries);

  Journal journal_;
  Entries entries_;
  uint64_t entry_bytes_ = 0;
  Entries recent_;  // Changes that the journal lacks.
};

}  // namespace penstock
