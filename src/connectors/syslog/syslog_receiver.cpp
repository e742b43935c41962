#include "connectors/syslog/syslog_receiver.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/epoll.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <map>
#include <utility>

#include "base/units.h"
#include "connectors/spool/sockets.h"
#include "connectors/syslog/framer.h"

namespace penstock {
namespace {

constexpr size_t read_size = size_t{64} << 10;  // No datagram is longer.
constexpr size_t reads_at_once = 32;
constexpr int idle_wait_ms = 1000;
constexpr int busy_wait_ms = 10;
constexpr Duration parting_patience = one_second;

class SyslogReceiver final : public Receiver {
 public:
  explicit SyslogReceiver(SyslogConfig config) : config_(std::move(config)) {}

  void open(const Surroundings& surroundings, const std::string& /*name*/, std::string_view /*saved*/) override {
    surroundings_ = &surroundings;
    bytes_.resize(read_size * reads_at_once);
    if (config_.udp) datagrams_ = listen_on(config_.address, config_.port, SOCK_DGRAM);
    if (!config_.tcp) return;
    max_connections_ = make_room_for_connections(config_.max_connections);
    readable_ = Descriptor(epoll_create1(EPOLL_CLOEXEC));
    if (!readable_) throw Error::from_errno("watch the connections of", config_.place);
    listener_ = listen_on(config_.address, config_.port, SOCK_STREAM);
  }

  void run(Spool& spool, const Wakeup& stop) override {
    spool_ = &spool;
    for (;;) {
      const bool is_busy = spool.is_busy();
      // Connections past the limit wait to be accepted, and what their senders wrote waits with them.
      const bool accepts = !is_busy && !std::exchange(failed_to_accept_, false) && !is_crowded();
      std::array<pollfd, 4> ready = {{{stop.descriptor(), POLLIN},
                                      {datagrams_.get(), POLLIN},
                                      {accepts ? listener_.get() : -1, POLLIN},
                                      {is_busy ? -1 : readable_.get(), POLLIN}}};
      poll(ready.data(), ready.size(), accepts ? idle_wait_ms : busy_wait_ms);
      if (ready[0].revents != 0) break;
      if (ready[1].revents != 0) receive_datagrams(!is_busy);
      if (ready[2].revents != 0) accept_connections();
      if (ready[3].revents != 0) read_connections();
      spool.flush();
      tell_of_trouble();
    }
    take_the_rest();
  }

  std::vector<Diagnostic> warnings() const override {
    std::vector<Diagnostic> warnings;
    if (dropped() > 0) warnings.push_back(about_drops());
    if (has_left_bytes_) warnings.push_back({config_.place + " stopped while senders were still writing to it"});
    return warnings;
  }

 private:
  struct Connection {
    Descriptor socket;
    std::string sender;
    SyslogFramer framer;
  };
  using Flaw = SyslogFramer::Flaw;

  void spool(std::string_view text, std::string_view sender, Flaw flaw) {
    const Message message{text, sender};
    if (flaw == Flaw::none) return spool_->add(message);
    spool_->add_faulty(message, flaw == Flaw::cut_short
                                    ? "its connection ended within it"
                                    : fmt::format("it is over max_message_size, {}; only its start is kept",
                                                  format_size(config_.max_message_size)));
  }

  // Returns whether there were any.
  bool receive_datagrams(bool keep) {
    std::array<sockaddr_storage, reads_at_once> senders{};
    std::array<iovec, reads_at_once> places{};
    std::array<mmsghdr, reads_at_once> reads{};
    for (size_t i = 0; i < reads_at_once; ++i) {
      places[i] = {bytes_.data() + i * read_size, read_size};
      reads[i].msg_hdr = {&senders[i], sizeof(sockaddr_storage), &places[i], 1};
    }
    const int count = recvmmsg(datagrams_.get(), reads.data(), reads_at_once, 0, nullptr);
    if (count <= 0) return false;
    if (!keep) turned_away_ += static_cast<uint64_t>(count);
    for (size_t i = 0; keep && std::cmp_less(i, count); ++i) {
      if (std::memcmp(&senders[i], &last_sender_, reads[i].msg_hdr.msg_namelen) != 0)
        spell_address(last_sender_ = senders[i], last_sender_text_);
      const std::string_view text = without_trailer({bytes_.data() + i * read_size, reads[i].msg_len});
      spool(text.substr(0, config_.max_message_size), last_sender_text_,
            text.size() > config_.max_message_size ? Flaw::too_long : Flaw::none);
    }
    return true;
  }

  bool is_crowded() const { return listener_ && connections_.size() >= max_connections_; }

  bool accept_connections() {
    bool any = false;
    while (listener_ && !is_crowded()) {
      sockaddr_storage address{};
      socklen_t size = sizeof address;
      Descriptor socket(
          accept4(listener_.get(), reinterpret_cast<sockaddr*>(&address), &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
      epoll_event interest{EPOLLIN, {.fd = socket.get()}};
      if (!socket || epoll_ctl(readable_.get(), EPOLL_CTL_ADD, socket.get(), &interest) != 0) {
        failed_to_accept_ = errno != EAGAIN;
        break;
      }
      Connection connection{std::move(socket), {}, SyslogFramer(config_.max_message_size)};
      spell_address(address, connection.sender);
      connections_.emplace(int{interest.data.fd}, std::move(connection));
      any = true;
    }
    return any;
  }

  SyslogFramer::Take taker(const Connection& connection) {
    return [this, &connection](std::string_view text, Flaw flaw) { spool(text, connection.sender, flaw); };
  }

  bool read_connections() {
    std::array<epoll_event, reads_at_once> events{};
    const int count = epoll_wait(readable_.get(), events.data(), events.size(), 0);
    for (size_t i = 0; std::cmp_less(i, count); ++i) {
      const int number = events[i].data.fd;
      Connection& connection = connections_.at(number);
      const ssize_t size = recv(number, bytes_.data(), read_size, 0);
      if (size > 0) {
        connection.framer.feed({bytes_.data(), static_cast<size_t>(size)}, taker(connection));
      } else if (size == 0 || (errno != EAGAIN && errno != EINTR)) {
        connection.framer.finish(size == 0, taker(connection));
        connections_.erase(number);
      }
    }
    return count > 0;
  }

  // What the system has received for us is gone once the sockets close, so it is taken even into a full spool.
  void take_the_rest() {
    const Duration start = monotonic_ticks();
    for (bool any = true; any && !has_left_bytes_;) {
      const bool had_datagrams = datagrams_ && receive_datagrams(true);
      const bool had_connections = accept_connections();
      any = (readable_ && read_connections()) || had_datagrams || had_connections;
      if (spool_->is_busy()) spool_->sync();
      if (!any && is_crowded()) any = end_connections();
      has_left_bytes_ = any && monotonic_ticks() - start > parting_patience;
    }
    count_overflows();
    datagrams_ = Descriptor();
    listener_ = Descriptor();
    end_connections();
  }

  bool end_connections() {
    for (auto& [number, connection] : connections_) connection.framer.finish(false, taker(connection));
    return !std::exchange(connections_, {}).empty();
  }

  void count_overflows() {
    if (!datagrams_) return;
    const uint32_t count = datagrams_dropped(datagrams_);
    overflowed_ += count - std::exchange(system_count_, count);
  }

  uint64_t dropped() const { return turned_away_ + overflowed_; }

  Diagnostic about_drops() const {
    return {fmt::format("{} has dropped {}: {} while its spool was full, and {} that came too fast", config_.place,
                        format_count(dropped(), "datagram"), format_count(turned_away_), format_count(overflowed_)),
            {},
            "Send over TCP, which makes senders wait; or raise max_spool_size, or the system's net.core.rmem_max."};
  }

  void tell_of_trouble() {
    count_overflows();
    if (dropped() > drops_told_ && drops_.is_due()) {
      drops_told_ = dropped();
      surroundings_->notify(about_drops());
    }
    if (listener_ && spool_->is_full() && fullness_.is_due()) {
      surroundings_->notify({fmt::format("The spool of {} is full, so senders over TCP must wait", config_.place)});
    }
    if (is_crowded() && crowding_.is_due()) {
      surroundings_->notify(
          {fmt::format("{} has {}, so any more must wait", config_.place, format_count(max_connections_, "connection")),
           {},
           max_connections_ < config_.max_connections ? "Raise the limit on open files." : "Raise max_connections."});
    }
  }

  SyslogConfig config_;
  const Surroundings* surroundings_ = nullptr;
  Spool* spool_ = nullptr;
  Buffer bytes_;

  Descriptor datagrams_;
  sockaddr_storage last_sender_{};
  std::string last_sender_text_;
  uint64_t turned_away_ = 0;
  uint64_t overflowed_ = 0;
  uint32_t system_count_ = 0;
  uint64_t drops_told_ = 0;

  Descriptor listener_;
  Descriptor readable_;  // An epoll set of the connections.
  std::map<int, Connection> connections_;
  size_t max_connections_ = 0;
  bool failed_to_accept_ = false;
  bool has_left_bytes_ = false;

  Reminder drops_;
  Reminder fullness_;
  Reminder crowding_;
};

}  // namespace

std::unique_ptr<Receiver> make_syslog_receiver(SyslogConfig config) {
  return std::make_unique<SyslogReceiver>(std::move(config));
}

}  // namespace penstock
