#include "server/worker/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace penstock::server {

Channel::~Channel() { ::close(descriptor_); }

bool Channel::send(const Json& message) {
  const std::string line = to_text(message) + '\n';
  const std::scoped_lock turn(sending_);
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return false;
    rest.remove_prefix(std::max<ssize_t>(sent, 0));
  }
  return true;
}

std::optional<Json> Channel::receive(Duration patience) {
  const Duration deadline = monotonic_ticks() + patience;
  while (true) {
    if (const size_t end = received_.find('\n', searched_); end != std::string::npos) {
      auto message = std::make_optional<Json>(parse_json(std::string_view(received_).substr(0, end)));
      received_.erase(0, end + 1);
      searched_ = 0;
      return message;
    }
    searched_ = received_.size();
    if (is_closed_) return std::nullopt;
    const Duration left = std::max<Duration>(deadline - monotonic_ticks(), 0);
    pollfd waiting{.fd = descriptor_, .events = POLLIN};
    const int ready = ::poll(
        &waiting, 1, patience == forever ? -1 : static_cast<int>((left + one_millisecond - 1) / one_millisecond));
    if (ready == 0) return std::nullopt;
    if (ready < 0) continue;
    std::array<char, 65'536> piece;
    const ssize_t size = ::read(descriptor_, piece.data(), piece.size());
    if (size > 0) received_.append(piece.data(), size);
    is_closed_ = size == 0 || (size < 0 && errno != EINTR);
  }
}

}  // namespace penstock::server
