#include "base/wakeup.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <vector>

#include "base/error.h"

namespace penstock {

Wakeup::Wakeup() : descriptor_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) throw Error::from_errno("create", "an event descriptor");
}

Wakeup::~Wakeup() { ::close(descriptor_); }

void Wakeup::signal() const { ::eventfd_write(descriptor_, 1); }

void Wakeup::clear() const {
  eventfd_t count = 0;
  ::eventfd_read(descriptor_, &count);
}

void wait_for_readable(std::span<const int> descriptors, Duration most) {
  std::vector<pollfd> watched;
  watched.reserve(descriptors.size());
  for (const int descriptor : descriptors) watched.push_back({.fd = descriptor, .events = POLLIN});
  const timespec limit{.tv_sec = most / one_second, .tv_nsec = most % one_second * 100};
  ::ppoll(watched.data(), watched.size(), &limit, nullptr);
}

}  // namespace penstock
