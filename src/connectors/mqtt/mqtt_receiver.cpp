#include "connectors/mqtt/mqtt_receiver.h"

#include <fmt/format.h>
#include <poll.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "base/interrupt.h"
#include "connectors/spool/sockets.h"
#include "data/packing.h"
#include "runtime/outage.h"

namespace penstock {
namespace {

using Trouble = MqttClient::Trouble;

constexpr int full_wait_ms = 250;
// A connection that ends sooner is no end to an outage, as when two clients of one id keep displacing each other.
constexpr Duration settling_time = one_second;

// What the broker is known to hold for this client.
struct Session {
  std::string owner;  // The broker and the client's id.
  uint8_t quality = 0;
  std::vector<std::string> filters;

  std::string packed() const {
    Buffer bytes;
    pack_bytes(bytes, owner);
    bytes.put(quality);
    for (const std::string& filter : filters) pack_bytes(bytes, filter);
    return std::string(bytes.view());
  }
  static Session unpacked(std::string_view bytes) {
    Unpacker fields(bytes);
    Session session{std::string(fields.bytes()), fields.get<uint8_t>()};
    while (!fields.done()) session.filters.emplace_back(fields.bytes());
    return session;
  }
};

class MqttReceiver final : public Receiver {
 public:
  explicit MqttReceiver(MqttConfig config)
      : config_(std::move(config)), address_(host_and_port(config_.broker.host, config_.broker.port)) {}

  void only_listen_in() override {
    config_.client_id.clear();
    config_.quality = 0;
    config_.broker.session_expiry = 0;
    // The members of a shared subscription take turns.
    for (std::string& filter : config_.filters) {
      if (filter.starts_with("$share/")) filter.erase(0, filter.find('/') + 1).erase(0, filter.find('/') + 1);
      if (filter.starts_with("$queue/")) filter.erase(0, filter.find('/') + 1);
    }
  }

  void open(const Surroundings& surroundings, const std::string& name, std::string_view saved) override {
    MqttClient::load_library();
    const MqttBroker& broker = config_.broker;
    for (const std::string& path : {broker.ca_file, broker.certificate_file, broker.key_file}) {
      if (!path.empty()) surroundings.files.open(path);
    }
    surroundings_ = &surroundings;
    outage_.emplace(surroundings, fmt::format("The MQTT broker {}{}", address_, broker.tls ? ", over TLS," : ""));
    // Every broker must accept an id of 23 letters and digits.
    if (config_.client_id.empty()) config_.client_id = fmt::format("penstock{:015x}", hub::checksum(name) >> 4);
    const std::string owner = address_ + " " + config_.client_id;
    if (!saved.empty()) session_ = Session::unpacked(saved);
    if (session_.owner != owner) session_ = {owner};
    state_ = session_.packed();
  }

  void run(Spool& spool, const Wakeup& stop) override {
    bool version_5 = config_.version_5.value_or(true);
    for (pollfd stopping{stop.descriptor(), POLLIN}; poll(&stopping, 1, spool.is_full() ? full_wait_ms : 0) <= 0;) {
      if (spool.is_full()) {
        is_starting_ = false;
        continue;
      }
      try {
        MqttClient client(config_.broker, config_.client_id, version_5, config_.takes_retained, &spool, stop);
        receive(client, spool);
      } catch (const Trouble& trouble) {
        is_in_touch_ = false;
        spool.flush();
        if (trouble.kind == Trouble::Kind::wrong_version && !config_.version_5 && std::exchange(version_5, false))
          continue;
        if (trouble.kind != Trouble::Kind::passing && !has_subscribed_) refuse(trouble);
        is_starting_ = false;
        if (poll(&stopping, 1, 0) > 0 || !wait_out(trouble)) return;
      }
    }
  }

  bool is_starting() const override { return is_starting_; }
  bool is_in_touch() const override { return is_in_touch_; }
  std::string state() const override {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

 private:
  void receive(MqttClient& client, const Spool& spool) {
    const bool has_session = client.connect();
    if (!client.is_stopped()) bring_up_to_date(client, has_session);
    has_subscribed_ = is_in_touch_ = true;
    is_starting_ = false;
    for (const Duration start = monotonic_ticks(); !client.is_stopped() && !spool.is_full(); client.exchange()) {
      if (monotonic_ticks() - start > settling_time) outage_->end();
    }
    is_in_touch_ = false;
    client.disconnect();
    if (client.is_stopped() || !fullness_.is_due()) return;
    surroundings_->notify({fmt::format("The spool of {} is full, so messages wait at the broker", address_),
                           {},
                           "It drops those past its own limit. To keep more here, raise max_spool_size."});
  }

  // Subscribing again would bring the retained messages again.
  void bring_up_to_date(MqttClient& client, bool has_session) {
    if (!has_session && !session_.filters.empty()) {
      surroundings_->notify(
          {fmt::format("The MQTT broker {} has lost this job's session, and any messages since it last had it",
                       address_),
           {},
           "Make the broker keep sessions across its restarts, and for as long as the job may be stopped."});
      remember({session_.owner});
    }
    for (const std::string& filter : session_.filters) {
      if (!std::ranges::contains(config_.filters, filter)) client.unsubscribe(filter);
    }
    for (const std::string& filter : config_.filters) {
      if (session_.quality == config_.quality && std::ranges::contains(session_.filters, filter)) continue;
      if (client.subscribe(filter, config_.quality) >= config_.quality || client.is_stopped()) continue;
      throw Trouble(Trouble::Kind::refusal, fmt::format("It grants only qos 0 for the topic filter {}", filter));
    }
    if (!client.is_stopped()) remember({session_.owner, static_cast<uint8_t>(config_.quality), config_.filters});
  }

  void remember(Session session) {
    session_ = std::move(session);
    const std::scoped_lock lock(mutex_);
    state_ = session_.packed();
  }

  [[noreturn]] void refuse(const Trouble& trouble) const {
    throw Error::failure(fmt::format("Cannot read from the MQTT broker {}: {}", address_, trouble.what()),
                         config_.broker.tls
                             ? "Check user and password, that ca_file has the authority which signed the "
                               "broker's certificate, and that the certificate names this host."
                             : "Check user and password, and what the broker allows that user.");
  }

  // Returns false if the job is asked to stop.
  bool wait_out(const Trouble& trouble) {
    try {
      outage_->wait(trouble.what());
    } catch (const Error&) {
      if (!stop_requested()) throw;
    }
    return !stop_requested();
  }

  MqttConfig config_;
  std::string address_;
  const Surroundings* surroundings_ = nullptr;
  std::optional<Outage> outage_;
  Session session_;
  bool has_subscribed_ = false;  // From then on, a refusal may be a passing fault of the broker's.
  Reminder fullness_;
  std::atomic<bool> is_starting_ = true;
  std::atomic<bool> is_in_touch_ = false;
  mutable std::mutex mutex_;
  std::string state_;
};

}  // namespace

std::unique_ptr<Receiver> make_mqtt_receiver(MqttConfig config) {
  return std::make_unique<MqttReceiver>(std::move(config));
}

}  // namespace penstock
