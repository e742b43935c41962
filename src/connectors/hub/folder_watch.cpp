#include "connectors/hub/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/buffer.h"

namespace penstock::hub {

FolderWatch::FolderWatch() : descriptor_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

FolderWatch::~FolderWatch() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void FolderWatch::add(const std::string& folder) {
  watches_.push_back(::inotify_add_watch(descriptor_, folder.c_str(), IN_MODIFY));
}

void FolderWatch::take_changes(const std::function<void(size_t folder)>& changed) const {
  std::array<char, 4096> events{};
  for (ssize_t size = 0; (size = ::read(descriptor_, events.data(), events.size())) > 0;) {
    for (const char* next = events.data(); next < events.data() + size;) {
      const auto event = load<inotify_event>(next);
      next += sizeof event + event.len;
      const auto found = std::ranges::find(watches_, event.wd);
      if (found != watches_.end()) changed(static_cast<size_t>(found - watches_.begin()));
    }
  }
}

}  // namespace penstock::hub
