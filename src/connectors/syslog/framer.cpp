#include "connectors/syslog/framer.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace penstock {
namespace {

constexpr size_t max_digits = 9;
constexpr size_t longest_trailer = 2;

constexpr bool ends_line(char c) { return c == '\n' || c == '\0'; }

}  // namespace

std::string_view without_trailer(std::string_view message) {
  for (const char end : {'\0', '\n', '\r'}) {
    if (message.ends_with(end)) message.remove_suffix(1);
  }
  return message;
}

void SyslogFramer::feed(std::string_view bytes, const Take& take) {
  while (!bytes.empty()) {
    if (state_ == State::between) state_ = is_digit(bytes[0]) && bytes[0] != '0' ? State::digits : State::line;
    bytes.remove_prefix(state_ == State::digits ? read_digits(bytes) : read_body(bytes, take));
  }
}

// A line may start with a number too, so the first count must be followed by the `<` of a priority.
size_t SyslogFramer::read_digits(std::string_view bytes) {
  const char next = bytes[0];
  if (held_.ends_with(' ') && (has_counted_ || next == '<')) {
    std::from_chars(held_.data(), held_.data() + held_.size(), left_);
    held_.clear();
    has_counted_ = true;
    state_ = State::counted;
  } else if (!held_.ends_with(' ') && (next == ' ' || (is_digit(next) && held_.size() < max_digits))) {
    held_ += next;
    return 1;
  } else {
    state_ = State::line;
  }
  return 0;
}

size_t SyslogFramer::read_body(std::string_view bytes, const Take& take) {
  const bool is_counted = state_ == State::counted;
  const size_t size = is_counted ? std::min(left_, bytes.size())
                                 : static_cast<size_t>(std::ranges::find_if(bytes, ends_line) - bytes.begin());
  const bool is_whole = is_counted ? (left_ -= size) == 0 : size < bytes.size();
  const size_t room = max_size_ + longest_trailer + 1;
  std::string_view message = bytes.substr(0, std::min(size, room - std::min(room, held_.size())));
  if (!is_whole || !held_.empty()) message = held_.append(message);
  if (is_whole) give(message, Flaw::none, take);
  return size + (is_whole && !is_counted ? 1 : 0);
}

void SyslogFramer::finish(bool by_sender, const Take& take) {
  give(held_, by_sender && state_ != State::counted ? Flaw::none : Flaw::cut_short, take);
}

void SyslogFramer::give(std::string_view message, Flaw flaw, const Take& take) {
  const bool overflowed = message.size() > max_size_ + longest_trailer;
  message = without_trailer(message);
  if (overflowed || message.size() > max_size_) {
    take(message.substr(0, max_size_), Flaw::too_long);
  } else if (!message.empty()) {
    take(message, flaw);
  }
  held_.clear();
  state_ = State::between;
}

}  // namespace penstock
