#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace penstock {

// Cuts the bytes of one connection into syslog messages, after RFC 6587: each follows its length and a space, or ends
// at a line feed or NUL. It never holds much more than one message.
class SyslogFramer {
 public:
  enum class Flaw : uint8_t { none, too_long, cut_short };
  // Of a message that is too long it gets the start.
  using Take = std::function<void(std::string_view message, Flaw flaw)>;

  explicit SyslogFramer(size_t max_size) : max_size_(max_size) {}

  void feed(std::string_view bytes, const Take& take);
  // The connection has ended. If its sender ended it, a last line needs no line feed.
  void finish(bool by_sender, const Take& take);

 private:
  enum class State : uint8_t { between, digits, counted, line };

  // Each returns how many bytes it has used.
  size_t read_digits(std::string_view bytes);
  size_t read_body(std::string_view bytes, const Take& take);
  void give(std::string_view message, Flaw flaw, const Take& take);

  size_t max_size_;
  State state_ = State::between;
  std::string held_;  // The start of the message, up to a little more than `max_size_`.
  size_t left_ = 0;   // Of a counted one.
  bool has_counted_ = false;
};

// Without the line end or NUL that many senders add.
std::string_view without_trailer(std::string_view message);

}  // namespace penstock
