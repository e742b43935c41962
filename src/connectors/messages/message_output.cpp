#include "connectors/messages/message_output.h"

#include <fmt/format.h>

#include <utility>

#include "base/units.h"
#include "connectors/messages/value_encoder.h"
#include "operators/formulas.h"

namespace penstock {

struct MessageOutput::Shared {
  MessageOutputConfig config;
  const Write* write = nullptr;
  size_t max_message_size = 0;
  std::unique_ptr<ValueFormat> values;
};

namespace {

class EncodingParcel final : public MessageParcel {
 public:
  explicit EncodingParcel(const MessageOutput::Shared& output)
      : config_(output.config),
        max_size_(output.max_message_size),
        encoder_(output.values->make_encoder(output.write->shape)),
        first_header_(config_.has_key ? 1 : 0),
        columns_(output.write->routing.size()) {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string text = i < first_header_ ? "the key" : "the header " + config_.header_names[i - first_header_];
      routing_.emplace_back(Formula{output.write->routing[i], text}, Limits());
    }
  }

  void add(const Batch& input, Output& rejects) override {
    Batch batch = input;
    for (size_t i = 0; i < routing_.size(); ++i) columns_[i] = routing_[i].evaluate(batch, rejects);
    for (const Row row : batch.rows) {
      if (const std::string problem = add_row(batch, row); !problem.empty()) [[unlikely]]
        rejects.reject(batch, row, problem);
    }
  }

 private:
  std::string add_row(const Batch& batch, Row row) {
    headers_.clear();
    for (size_t i = first_header_; i < columns_.size(); ++i) {
      if (const MaybeBytes value = bytes_of(columns_[i][row], *batch.arena)) {
        append_header(headers_, {config_.header_names[i - first_header_], value});
      }
    }
    value_.clear();
    if (std::string problem = encoder_->encode(batch, row, value_, headers_); !problem.empty()) return problem;

    const MaybeBytes key = config_.has_key ? bytes_of(columns_[0][row], *batch.arena) : std::nullopt;
    const size_t size = message_overhead + key.value_or("").size() + headers_.size() + value_.size();
    if (size > max_size_) [[unlikely]] {
      return fmt::format("its message has {}, and the output takes at most {}", format_count(size, "byte"),
                         format_count(max_size_));
    }
    append_message(packed_, {.value = value_.view(), .key = key, .headers = headers_.view(), .time = batch.times[row]});
    ++count_;
    return {};
  }

  const MessageOutputConfig& config_;
  size_t max_size_;
  std::unique_ptr<ValueEncoder> encoder_;
  size_t first_header_;  // Among the routing values.
  std::vector<CheckedFormula> routing_;
  std::vector<Column> columns_;
  Buffer headers_;
  Buffer value_;
};

}  // namespace

MessageOutput::MessageOutput(MessageOutputConfig config) : shared_(std::make_unique<Shared>(std::move(config))) {}
MessageOutput::~MessageOutput() = default;

void MessageOutput::open(const Write& write, Surroundings& surroundings, size_t max_message_size) {
  const PayloadFormat& format = shared_->config.format;
  shared_->write = &write;
  shared_->max_message_size = std::min<size_t>(max_message_size, INT32_MAX);
  shared_->values = format.kind == PayloadKind::avro ? avro_values(format, surroundings) : textual_values(format);
}

std::unique_ptr<MessageParcel> MessageOutput::make_parcel() const { return std::make_unique<EncodingParcel>(*shared_); }

}  // namespace penstock
