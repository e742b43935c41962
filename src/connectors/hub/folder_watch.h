#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace penstock::hub {

// Tells early that files in some folders were written to. It may miss changes, as on a network file system or past
// the system's limit on watches, so its user must also look now and then.
class FolderWatch {
 public:
  FolderWatch();
  FolderWatch(const FolderWatch&) = delete;
  FolderWatch& operator=(const FolderWatch&) = delete;
  ~FolderWatch();

  // Readable while there are changes to take.
  std::optional<int> descriptor() const { return descriptor_ < 0 ? std::nullopt : std::optional(descriptor_); }
  // Folders are numbered from 0, in the order of these calls.
  void add(const std::string& folder);
  void take_changes(const std::function<void(size_t folder)>& changed) const;

 private:
  int descriptor_;
  std::vector<int> watches_;
};

}  // namespace penstock::hub
