#include "connectors/kafka/client.h"

#include <fmt/format.h>
#include <syslog.h>

#include <array>
#include <cstring>
#include <string_view>
#include <utility>

namespace penstock::kafka {
namespace {

// Leaves out the client's bookkeeping, as in "ssl://host:9093/bootstrap: Cause (after 2ms in state CONNECT)".
std::string plain_reason(std::string_view reason) {
  if (const size_t end = reason.find(": "); end != reason.npos && reason.substr(0, end).contains('/')) {
    reason.remove_prefix(end + 2);
  }
  return std::string(reason.substr(0, reason.rfind(" (after ")));
}

}  // namespace

bool Trouble::is_denial() const {
  return code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED || code == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED ||
         code == RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED;
}

Owned<rd_kafka_topic_partition_list_t> partition_list(const std::vector<Offset>& offsets) {
  auto list = own(rd().topic_partition_list_new(static_cast<int>(offsets.size())), rd().topic_partition_list_destroy);
  for (const auto& [topic, partition, offset, note] : offsets) {
    rd_kafka_topic_partition_t* entry = rd().topic_partition_list_add(list.get(), topic.c_str(), partition);
    entry->offset = offset;
    if (note.empty()) continue;
    entry->metadata = ::strdup(note.c_str());  // The list frees it.
    entry->metadata_size = note.size();
  }
  return list;
}

Client::Client(rd_kafka_type_t type, const std::vector<Settings>& layers, const Surroundings& surroundings)
    : surroundings_(surroundings) {
  auto conf = own(rd().conf_new(), rd().conf_destroy);
  std::array<char, 512> reason{};
  for (const Settings& layer : layers) {
    for (const auto& [name, value] : layer) {
      if (rd().conf_set(conf.get(), name.c_str(), value.c_str(), reason.data(), reason.size()) == RD_KAFKA_CONF_OK) {
        continue;
      }
      throw Error::failure(fmt::format("This librdkafka does not take the setting '{}'", name),
                           "Kafka needs version 2.3 or later, built with TLS, SASL and curl.");
    }
  }
  rd().conf_set_opaque(conf.get(), this);
  rd().conf_set_error_cb(conf.get(), on_error);
  rd().conf_set_log_cb(conf.get(), on_log);
  if (type == RD_KAFKA_PRODUCER) rd().conf_set_dr_msg_cb(conf.get(), on_delivery);
  handle_.reset(rd().create(type, conf.get(), reason.data(), reason.size()));
  if (!handle_) throw Error::failure(fmt::format("Cannot set up a Kafka client: {}", reason.data()));
  std::ignore = conf.release();
}

Owned<rd_kafka_topic_t> Client::topic(const std::string& name) const {
  auto topic = own(rd().topic_new(get(), name.c_str(), nullptr), rd().topic_destroy);
  if (!topic) throw Error::failure(fmt::format("Cannot use the topic {}: {}", name, rd().err2str(rd().last_error())));
  return topic;
}

Owned<const rd_kafka_metadata_t> Client::metadata(const std::string& name, int timeout_ms) const {
  const rd_kafka_metadata_t* answer = nullptr;
  rd().metadata(get(), name.empty() ? 1 : 0, name.empty() ? nullptr : topic(name).get(), &answer, timeout_ms);
  return own(answer, rd().metadata_destroy);
}

std::optional<Trouble> Client::take_problem() {
  rd().poll(get(), 0);
  const std::scoped_lock lock(mutex_);
  return std::exchange(problem_, std::nullopt);
}

rd_kafka_resp_err_t Client::delivery_error() {
  const std::scoped_lock lock(mutex_);
  return delivery_error_;
}

void Client::on_error(rd_kafka_t* /*handle*/, int code, const char* reason, void* self) {
  Client& client = *static_cast<Client*>(self);
  const std::scoped_lock lock(client.mutex_);
  if (client.problem_ && client.problem_->code == RD_KAFKA_RESP_ERR__AUTHENTICATION) return;
  const auto cause = static_cast<rd_kafka_resp_err_t>(code);
  // That all brokers are down follows the reason why the last one is.
  if (cause == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && client.problem_) {
    if (client.problem_->code != RD_KAFKA_RESP_ERR__SSL) client.problem_->code = cause;
    return;
  }
  // No reason is given for a connection that the broker closed.
  client.problem_.emplace(cause, cause == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN ? "Disconnected" : plain_reason(reason));
}

// There are lines of this level only if the client setting `debug` asks for them.
void Client::on_log(const rd_kafka_t* handle, int level, const char* facility, const char* text) {
  if (level != LOG_DEBUG || handle == nullptr) return;
  static_cast<Client*>(rd().opaque(handle))->surroundings_.notify({fmt::format("Kafka {}: {}", facility, text)});
}

void Client::on_delivery(rd_kafka_t* /*handle*/, const rd_kafka_message_t* message, void* self) {
  if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  Client& client = *static_cast<Client*>(self);
  const std::scoped_lock lock(client.mutex_);
  // One failure makes the client give up on other messages, whose reports may come first.
  if (client.delivery_error_ == RD_KAFKA_RESP_ERR_NO_ERROR || (client.delivery_error_ < 0 && message->err > 0)) {
    client.delivery_error_ = message->err;
  }
}

}  // namespace penstock::kafka
