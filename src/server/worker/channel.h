#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "server/json.h"

namespace penstock::server {

// One end of the socket between the server and a worker. Each message is a line of JSON.
class Channel {
 public:
  static constexpr Duration forever = -1;

  // Owns the descriptor.
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // Any thread may call it. False if the other end has gone.
  bool send(const Json& message);
  // One thread at a time. Empty if the time is up, or the other end has gone: `is_closed` tells which.
  std::optional<Json> receive(Duration patience = forever);
  bool is_closed() const { return is_closed_; }
  // For poll(). Call `receive(0)` until it is empty before waiting again.
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
  std::mutex sending_;
  std::string received_;
  size_t searched_ = 0;
  bool is_closed_ = false;
};

}  // namespace penstock::server
