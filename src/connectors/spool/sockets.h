#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace penstock {

// Closed when destroyed.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// Whether it spells an address of IPv4 or IPv6.
bool is_numeric_address(const std::string& address);
// As in a URL.
std::string host_and_port(std::string_view host, uint16_t port);

// A socket that does not block, of the type SOCK_DGRAM or SOCK_STREAM, bound and ready to receive. Throws an Error.
Descriptor listen_on(const std::string& address, uint16_t port, int type);
// How many datagrams the system has dropped for want of room, modulo 2^32. 0 if it does not tell.
uint32_t datagrams_dropped(const Descriptor& socket);

// Replaces `text` with the address, without its port.
void spell_address(const sockaddr_storage& address, std::string& text);

// Raises the process's limit on open files to leave room for so many connections, and returns how many will fit.
size_t make_room_for_connections(size_t wanted);

}  // namespace penstock
