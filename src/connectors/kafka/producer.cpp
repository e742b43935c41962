#include "connectors/kafka/producer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "connectors/messages/message.h"

namespace penstock::kafka {
namespace {

// For this long without an answer the cluster is only slow.
constexpr int patience_ms = 3000;
constexpr size_t usual_batch_size = 1'000'000;

Settings producer_settings(const ProducerConfig& config) {
  Settings settings = {
      {"partitioner", "murmur2_random"},  // A key goes where Java's clients put it.
      {"message.max.bytes", std::to_string(std::clamp<size_t>(config.max_message_size, 1000, 1'000'000'000))},
      {"batch.size", std::to_string(std::min(config.max_message_size, usual_batch_size))},
      // The sink bounds what it holds.
      {"queue.buffering.max.messages", "0"},
      {"queue.buffering.max.kbytes", "2147483647"},
  };
  // An idempotent producer, as each transactional one is, spins while a batch that has lingered waits for the answer
  // to the one before. So it lingers long, which delays nothing, as a commit flushes.
  if (config.transaction_id.empty()) {
    // The sink sends again in order, where librdkafka's retry could put one batch behind a later one.
    settings.insert({{"linger.ms", "1"}, {"message.timeout.ms", "0"}, {"acks", "all"}, {"retries", "0"}});
  } else {
    settings.insert({{"linger.ms", "500"}, {"transactional.id", config.transaction_id}});
  }
  return settings;
}

// What to do about a refusal that trying again would not change; null for any other failure.
const char* remedy_for(const Trouble& trouble) {
  switch (trouble.code) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return "Raise the topic's max.message.bytes, or give its value as the client setting message.max.bytes so that "
             "larger rows are rejected.";
    case RD_KAFKA_RESP_ERR_INVALID_RECORD: return "A compacted topic needs a 'key' that is never NULL.";
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP: return "The topic limits the times of messages. Remove 'keep_time'.";
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT: return "Lower the client setting transaction.timeout.ms.";
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
      return "If the cluster has no transactions, set 'delivery: at_least_once'. Else check the client settings.";
    default: return trouble.is_denial() ? needed_rights : nullptr;
  }
}

rd_kafka_vu_t bytes_argument(rd_kafka_vtype_t type, MaybeBytes bytes) {
  if (!bytes) return {.vtype = type, .u = {.mem = {nullptr, 0}}};
  return {.vtype = type, .u = {.mem = {const_cast<char*>(bytes->data()), bytes->size()}}};
}

}  // namespace

Producer::Producer(const Cluster& cluster, ProducerConfig config, Outage& outage)
    : config_(std::move(config)),
      outage_(outage),
      client_(cluster.make_client(RD_KAFKA_PRODUCER, producer_settings(config_))),
      topic_(client_->topic(config_.topic)) {
  if (!config_.transaction_id.empty()) transact([&] { return rd().init_transactions(client_->get(), patience_ms); });
}

Producer::~Producer() {
  if (in_transaction_) own(rd().abort_transaction(client_->get(), patience_ms), rd().error_destroy).reset();
  rd().purge(client_->get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  rd().poll(client_->get(), 0);
}

void Producer::send(std::string_view packed) {
  if (!config_.transaction_id.empty() && !in_transaction_) {
    transact([&] { return rd().begin_transaction(client_->get()); });
    in_transaction_ = true;
  }
  const auto produce = rd().produceva;
  const int64_t now = (system_clock().now() - unix_epoch) / one_millisecond;
  arguments_.resize(4);
  arguments_[0] = {.vtype = RD_KAFKA_VTYPE_RKT, .u = {.rkt = topic_.get()}};
  for (const Message& message : messages_of(packed)) {
    arguments_.resize(4);
    arguments_[1] = bytes_argument(RD_KAFKA_VTYPE_VALUE, message.value);
    arguments_[2] = bytes_argument(RD_KAFKA_VTYPE_KEY, message.key);
    // Kafka has no times before 1970, and librdkafka takes 0 for now.
    const int64_t time = config_.keeps_time ? std::max<int64_t>((message.time - unix_epoch) / one_millisecond, 1) : now;
    arguments_[3] = {.vtype = RD_KAFKA_VTYPE_TIMESTAMP, .u = {.i64 = time}};
    if (!message.headers.empty()) add_headers(message.headers);
    if (const auto error = own(produce(client_->get(), arguments_.data(), arguments_.size()), rd().error_destroy)) {
      fail({rd().error_code(error.get()), rd().error_string(error.get())});
    }
  }
}

void Producer::add_headers(std::string_view packed) {
  // Each name needs a NUL after it, and must not move.
  header_names_.clear();
  header_names_.reserve(packed.size());
  for (const auto& [name, value] : headers_of(packed)) {
    const char* terminated = header_names_.data() + header_names_.size();
    header_names_.append(name).push_back('\0');
    arguments_.push_back(
        {.vtype = RD_KAFKA_VTYPE_HEADER,
         .u = {.header = {terminated, value ? value->data() : nullptr, value ? std::ssize(*value) : 0}}});
  }
}

void Producer::poll() {
  if (const auto problem = client_->take_problem()) problem_ = problem->what();
  if (const auto code = client_->delivery_error(); code != RD_KAFKA_RESP_ERR_NO_ERROR) fail(Trouble(code));
}

void Producer::drain() {
  for (;;) {
    const int waiting = rd().outq_len(client_->get());
    const bool is_drained = rd().flush(client_->get(), patience_ms) == RD_KAFKA_RESP_ERR_NO_ERROR;
    poll();
    if (is_drained) break;
    if (rd().outq_len(client_->get()) >= waiting) wait();
  }
  problem_.clear();
  outage_.end();
}

void Producer::commit(const Offset& offset) {
  const auto offsets = partition_list({offset});
  const auto group =
      own(rd().consumer_group_metadata_new(config_.transaction_id.c_str()), rd().consumer_group_metadata_destroy);
  transact([&] { return rd().send_offsets_to_transaction(client_->get(), offsets.get(), group.get(), patience_ms); });
  transact([&] { return rd().commit_transaction(client_->get(), patience_ms); });
  in_transaction_ = false;
  outage_.end();
}

void Producer::transact(const std::function<rd_kafka_error_t*()>& call) {
  while (const auto error = own(call(), rd().error_destroy)) {
    const Trouble trouble(rd().error_code(error.get()), rd().error_string(error.get()));
    if (rd().error_is_retriable(error.get()) == 0 || remedy_for(trouble) != nullptr) fail(trouble);
    poll();
    if (problem_.empty()) problem_ = trouble.what();
    wait();
  }
}

void Producer::wait() { outage_.wait(problem_.empty() ? "No broker takes its messages" : problem_); }

void Producer::fail(const Trouble& symptom) {
  // Once a message has failed, calls fail in ways that do not say why.
  rd().flush(client_->get(), 100);
  std::array<char, 512> reason{};
  const rd_kafka_resp_err_t fatal = rd().fatal_error(client_->get(), reason.data(), reason.size());
  std::vector<Trouble> causes = {Trouble(client_->delivery_error()), {fatal, reason.data()}, symptom};
  if (in_transaction_) {
    // Within a transaction this always fails, and gives the error that has doomed it.
    const auto error = own(rd().begin_transaction(client_->get()), rd().error_destroy);
    if (error) causes.emplace_back(rd().error_code(error.get()));
  }
  for (const Trouble& cause : causes) {
    if (const char* remedy = remedy_for(cause)) {
      throw Error::failure(fmt::format("Kafka refuses messages for the topic {}: {}", config_.topic, cause.what()),
                           remedy);
    }
  }
  throw Trouble(symptom);
}

}  // namespace penstock::kafka
