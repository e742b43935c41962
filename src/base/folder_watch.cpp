#include "base/folder_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "base/buffer.h"

namespace penstock {

FolderWatch::FolderWatch() : descriptor_(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {}

FolderWatch::~FolderWatch() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

int FolderWatch::add(const std::string& folder, uint32_t mask) const {
  return ::inotify_add_watch(descriptor_, folder.empty() ? "." : folder.c_str(), mask);
}

void FolderWatch::take_events(const std::function<void(const Event&)>& use) const {
  std::array<char, size_t{16} << 10> bytes;
  // A writer that never rests must not keep the caller here.
  for (int reads = 0; reads < 64; ++reads) {
    const ssize_t size = ::read(descriptor_, bytes.data(), bytes.size());
    if (size <= 0) return;
    for (const char* at = bytes.data(); at < bytes.data() + size;) {
      const auto event = load<inotify_event>(at);
      at += sizeof event;
      use({event.wd, event.mask, event.len == 0 ? "" : at});
      at += event.len;
    }
  }
}

}  // namespace penstock
