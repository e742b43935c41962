#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace penstock {

// Tells early of changes in some folders, through inotify. It may miss some, as on a network file system or past the
// system's limit on watches, so its user must also look now and then.
class FolderWatch {
 public:
  struct Event {
    int watch = 0;
    uint32_t mask = 0;
    std::string_view name;  // Empty if it concerns the folder itself.
  };

  FolderWatch();
  FolderWatch(const FolderWatch&) = delete;
  FolderWatch& operator=(const FolderWatch&) = delete;
  ~FolderWatch();

  // Readable while there are events to take.
  std::optional<int> descriptor() const { return descriptor_ < 0 ? std::nullopt : std::optional(descriptor_); }
  // Returns the number that its events will have; negative if it cannot be watched.
  int add(const std::string& folder, uint32_t mask) const;
  void take_events(const std::function<void(const Event&)>& use) const;

 private:
  int descriptor_;
};

}  // namespace penstock
