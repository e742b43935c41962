#include "connectors/mqtt/mqtt_client.h"

#include <fmt/format.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/shared_library.h"
#include "connectors/spool/sockets.h"

namespace penstock {
namespace {

using Kind = MqttClient::Trouble::Kind;

// So many messages share one write to the disk, if the broker sends them without waiting for acknowledgements.
constexpr uint16_t receive_maximum = 10'000;
constexpr int wait_ms = 500;
constexpr Duration answer_patience = 30 * one_second;
constexpr Duration parting_patience = 2 * one_second;
constexpr int first_failure_code = 0x80;

struct Api {
  SharedLibrary library{"libmosquitto.so.1", "MQTT"};
  PENSTOCK_IMPORT(mosquitto_lib_init);
  PENSTOCK_IMPORT(mosquitto_new);
  PENSTOCK_IMPORT(mosquitto_destroy);
  PENSTOCK_IMPORT(mosquitto_threaded_set);
  PENSTOCK_IMPORT(mosquitto_int_option);
  PENSTOCK_IMPORT(mosquitto_username_pw_set);
  PENSTOCK_IMPORT(mosquitto_tls_set);
  PENSTOCK_IMPORT(mosquitto_userdata);
  PENSTOCK_IMPORT(mosquitto_connect_bind_v5);
  PENSTOCK_IMPORT(mosquitto_disconnect);
  PENSTOCK_IMPORT(mosquitto_subscribe_v5);
  PENSTOCK_IMPORT(mosquitto_unsubscribe);
  PENSTOCK_IMPORT(mosquitto_socket);
  PENSTOCK_IMPORT(mosquitto_want_write);
  PENSTOCK_IMPORT(mosquitto_loop_read);
  PENSTOCK_IMPORT(mosquitto_loop_write);
  PENSTOCK_IMPORT(mosquitto_loop_misc);
  PENSTOCK_IMPORT(mosquitto_connect_with_flags_callback_set);
  PENSTOCK_IMPORT(mosquitto_disconnect_callback_set);
  PENSTOCK_IMPORT(mosquitto_subscribe_callback_set);
  PENSTOCK_IMPORT(mosquitto_unsubscribe_callback_set);
  PENSTOCK_IMPORT(mosquitto_message_v5_callback_set);
  PENSTOCK_IMPORT(mosquitto_log_callback_set);
  PENSTOCK_IMPORT(mosquitto_property_add_int16);
  PENSTOCK_IMPORT(mosquitto_property_add_int32);
  PENSTOCK_IMPORT(mosquitto_property_read_string_pair);
  PENSTOCK_IMPORT(mosquitto_property_free_all);
  PENSTOCK_IMPORT(mosquitto_strerror);
  PENSTOCK_IMPORT(mosquitto_connack_string);
  PENSTOCK_IMPORT(mosquitto_reason_string);
  int initialised = mosquitto_lib_init();
};

const Api& api() {
  static const Api instance;
  return instance;
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

// The library's sentences end in a full stop.
std::string as_clause(std::string_view sentence) {
  if (sentence.ends_with('.')) sentence.remove_suffix(1);
  return std::string(sentence);
}

Kind kind_of_refusal(int code) {
  switch (code) {
    case CONNACK_REFUSED_PROTOCOL_VERSION:
    case MQTT_RC_UNSUPPORTED_PROTOCOL_VERSION: return Kind::wrong_version;
    case CONNACK_REFUSED_SERVER_UNAVAILABLE:
    case MQTT_RC_SERVER_UNAVAILABLE:
    case MQTT_RC_SERVER_BUSY:
    case MQTT_RC_QUOTA_EXCEEDED:
    case MQTT_RC_CONNECTION_RATE_EXCEEDED: return Kind::passing;
    default: return Kind::refusal;
  }
}

}  // namespace

struct MqttCallbacks {
  static MqttClient& of(void* self) { return *static_cast<MqttClient*>(self); }

  static void connected(mosquitto* /*client*/, void* self, int code, int flags) {
    of(self).answer_ = code;
    of(self).has_session_ = (flags & 1) != 0;
  }
  static void disconnected(mosquitto* /*client*/, void* self, int code) {
    if (code >= first_failure_code) of(self).complaint_ = api().mosquitto_reason_string(code);
  }
  static void subscribed(mosquitto* /*client*/, void* self, int /*id*/, int count, const int* granted) {
    of(self).answer_ = count > 0 ? granted[0] : first_failure_code;
  }
  static void unsubscribed(mosquitto* /*client*/, void* self, int /*id*/) { of(self).answer_ = 0; }
  static void logged(mosquitto* /*client*/, void* self, int level, const char* text) {
    if (level == MOSQ_LOG_ERR && of(self).complaint_.empty()) of(self).complaint_ = as_clause(text);
  }
  static int give_key_password(char* into, int size, int /*writing*/, void* client) {
    const MqttClient& self = of(api().mosquitto_userdata(static_cast<mosquitto*>(client)));
    return static_cast<int>(self.broker_.key_password.copy(into, static_cast<size_t>(size)));
  }

  static void received(mosquitto* /*client*/, void* self, const mosquitto_message* message,
                       const mosquitto_property* properties) try {
    MqttClient& client = of(self);
    ++client.received_;
    if (message->retain && !client.takes_retained_) return;
    client.headers_.clear();
    for (bool is_later = false; properties != nullptr; is_later = true) {
      char* name = nullptr;
      char* value = nullptr;
      properties =
          api().mosquitto_property_read_string_pair(properties, MQTT_PROP_USER_PROPERTY, &name, &value, is_later);
      using Owned = std::unique_ptr<char, decltype(&std::free)>;
      const std::array owned = {Owned(name, std::free), Owned(value, std::free)};
      if (properties != nullptr) append_header(client.headers_, {name ? name : "", value ? value : ""});
    }
    const auto size = static_cast<size_t>(message->payloadlen);
    if (client.spool_ == nullptr) return;
    client.spool_->add({std::string_view(size == 0 ? "" : static_cast<const char*>(message->payload), size),
                        message->topic, client.headers_.view()});
  } catch (...) {
    of(self).failure_ = std::current_exception();
  }
};

void MqttClient::load_library() { api(); }

MqttClient::MqttClient(const MqttBroker& broker, const std::string& client_id, bool version_5, bool takes_retained,
                       Spool* spool, const Wakeup& stop)
    : broker_(broker),
      version_5_(version_5),
      takes_retained_(takes_retained),
      spool_(spool),
      stop_(stop),
      client_(api().mosquitto_new(client_id.c_str(), spool == nullptr || broker.session_expiry == 0, this)) {
  if (client_ == nullptr) throw Error::from_errno("make the MQTT client", client_id);
  const Api& lib = api();
  lib.mosquitto_threaded_set(client_, true);
  lib.mosquitto_int_option(client_, MOSQ_OPT_PROTOCOL_VERSION, version_5 ? MQTT_PROTOCOL_V5 : MQTT_PROTOCOL_V311);
  lib.mosquitto_int_option(client_, MOSQ_OPT_RECEIVE_MAXIMUM, receive_maximum);
  lib.mosquitto_int_option(client_, MOSQ_OPT_TCP_NODELAY, 1);
  lib.mosquitto_connect_with_flags_callback_set(client_, MqttCallbacks::connected);
  lib.mosquitto_disconnect_callback_set(client_, MqttCallbacks::disconnected);
  lib.mosquitto_subscribe_callback_set(client_, MqttCallbacks::subscribed);
  lib.mosquitto_unsubscribe_callback_set(client_, MqttCallbacks::unsubscribed);
  lib.mosquitto_message_v5_callback_set(client_, MqttCallbacks::received);
  lib.mosquitto_log_callback_set(client_, MqttCallbacks::logged);
}

MqttClient::~MqttClient() { api().mosquitto_destroy(client_); }

void MqttClient::check(int result) {
  if (failure_) std::rethrow_exception(failure_);
  if (result == MOSQ_ERR_SUCCESS) return;
  // A broker of 3.1.1 refuses version 5 in a packet that is not one of that version.
  if (result == MOSQ_ERR_MALFORMED_PACKET && version_5_ && !is_connected_)
    throw Trouble(Kind::wrong_version, "It does not speak MQTT 5");
  const std::string problem = complaint_.empty() ? as_clause(api().mosquitto_strerror(result)) : complaint_;
  const bool is_lasting = result == MOSQ_ERR_INVAL || result == MOSQ_ERR_MALFORMED_UTF8 ||
                          problem.contains("certificate") || problem.contains("key file") ||
                          problem.contains("verification");
  throw Trouble(is_lasting ? Kind::refusal : Kind::passing, problem);
}

bool MqttClient::connect() {
  const Api& lib = api();
  if (!broker_.user.empty())
    check(lib.mosquitto_username_pw_set(client_, broker_.user.c_str(), or_null(broker_.password)));
  if (broker_.tls && broker_.ca_file.empty()) check(lib.mosquitto_int_option(client_, MOSQ_OPT_TLS_USE_OS_CERTS, 1));
  if (!broker_.ca_file.empty() || !broker_.certificate_file.empty()) {
    // It wants some authority named, and a path that is no folder adds none to the system's.
    check(lib.mosquitto_tls_set(client_, or_null(broker_.ca_file), broker_.ca_file.empty() ? "/dev/null" : nullptr,
                                or_null(broker_.certificate_file), or_null(broker_.key_file),
                                MqttCallbacks::give_key_password));
  }
  mosquitto_property* properties = nullptr;
  if (version_5_ && spool_ != nullptr) {
    const auto expiry = static_cast<uint32_t>(std::min<Duration>(broker_.session_expiry / one_second, UINT32_MAX));
    lib.mosquitto_property_add_int32(&properties, MQTT_PROP_SESSION_EXPIRY_INTERVAL, expiry);
    lib.mosquitto_property_add_int16(&properties, MQTT_PROP_RECEIVE_MAXIMUM, receive_maximum);
  }
  const int result =
      lib.mosquitto_connect_bind_v5(client_, broker_.host.c_str(), broker_.port,
                                    static_cast<int>(broker_.keep_alive / one_second), nullptr, properties);
  const int error = errno;
  lib.mosquitto_property_free_all(&properties);
  errno = error;
  check(result);
  try {
    await_answer();
  } catch (const Trouble&) {
    if (answer_.value_or(0) == 0) throw;
  }
  if (const int code = answer_.value_or(0); code != 0) {
    const auto spell = code < first_failure_code ? lib.mosquitto_connack_string : lib.mosquitto_reason_string;
    throw Trouble(kind_of_refusal(code), as_clause(spell(code)));
  }
  is_connected_ = true;
  return has_session_;
}

int MqttClient::subscribe(const std::string& filter, int quality) {
  const int options = version_5_ ? MQTT_SUB_OPT_SEND_RETAIN_NEW : 0;
  check(api().mosquitto_subscribe_v5(client_, nullptr, filter.c_str(), quality, options, nullptr));
  const int granted = await_answer();
  if (granted < first_failure_code) return granted;
  throw Trouble(Kind::refusal,
                fmt::format("{}, for the topic filter {}", api().mosquitto_reason_string(granted), filter));
}

void MqttClient::unsubscribe(const std::string& filter) {
  check(api().mosquitto_unsubscribe(client_, nullptr, filter.c_str()));
  await_answer();
}

int MqttClient::await_answer() {
  answer_.reset();
  for (const Duration start = monotonic_ticks(); !answer_ && !is_stopped_; exchange()) {
    if (monotonic_ticks() - start > answer_patience) throw Trouble(Kind::passing, "It does not answer");
  }
  return answer_.value_or(0);
}

void MqttClient::exchange() {
  const Api& lib = api();
  const auto events = static_cast<short>(POLLIN | (lib.mosquitto_want_write(client_) ? POLLOUT : 0));
  std::array<pollfd, 2> ready = {{{stop_.descriptor(), POLLIN}, {lib.mosquitto_socket(client_), events}}};
  poll(ready.data(), ready.size(), wait_ms);
  is_stopped_ = ready[0].revents != 0;
  if (is_stopped_) return;
  // Each call reads one packet, or what TLS has decrypted.
  const uint64_t enough = received_ + receive_maximum;
  for (bool is_readable = (ready[1].revents & ~POLLOUT) != 0; is_readable;) {
    const uint64_t before = received_;
    errno = 0;
    check(lib.mosquitto_loop_read(client_, 1));
    is_readable = received_ > before && received_ < enough && spool_ != nullptr && !spool_->is_busy();
  }
  send_queued();
  check(lib.mosquitto_loop_misc(client_));
}

void MqttClient::send_queued() {
  if (spool_ != nullptr) spool_->sync();
  errno = 0;
  if (api().mosquitto_want_write(client_)) check(api().mosquitto_loop_write(client_, 1));
}

void MqttClient::disconnect() {
  const Api& lib = api();
  // The library closes its socket at once, and unread bytes would make that a reset, which overtakes what was sent.
  const Descriptor socket(dup(lib.mosquitto_socket(client_)));
  if (!socket || lib.mosquitto_disconnect(client_) != MOSQ_ERR_SUCCESS) return;
  std::array<char, size_t{16} << 10> unacknowledged{};
  for (const Duration start = monotonic_ticks(); monotonic_ticks() - start < parting_patience;) {
    const bool is_sending = lib.mosquitto_socket(client_) >= 0;
    if (is_sending) send_queued();
    pollfd ready{socket.get(), POLLIN};
    if (poll(&ready, 1, is_sending ? 1 : wait_ms) > 0 &&
        read(socket.get(), unacknowledged.data(), unacknowledged.size()) <= 0)
      return;
  }
}

}  // namespace penstock
