#include "connectors/messages/envelopes.h"

#include <ranges>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "data/json_text.h"

namespace penstock {
namespace {

// The columns that Stream Analytics gives to events from a hub.
constexpr std::pair<std::string_view, Attribute> stand_ins[] = {{"EventEnqueuedUtcTime", Attribute::source_time},
                                                                {"EventProcessedUtcTime", Attribute::source_time},
                                                                {"PartitionId", Attribute::partition}};

Value text_or_binary(MaybeBytes bytes, Arena& arena) {
  if (!bytes) return {};
  return Value::of_bytes(is_valid_utf8(*bytes) ? Type::text : Type::binary, arena.copy(*bytes));
}

}  // namespace

EnvelopeColumns::EnvelopeColumns(const Scan& scan) {
  for (const auto& [column, request] : scan.fields) {
    if (request.attribute == Attribute::arrival) continue;
    const std::optional<Attribute> attribute = request.attribute ? request.attribute : stand_in_for(request.name);
    if (attribute) wanted_.push_back({column, *attribute, !request.attribute});
  }
}

std::optional<Attribute> EnvelopeColumns::stand_in_for(std::string_view field) {
  for (const auto& [name, attribute] : stand_ins) {
    if (same_name(name, field)) return attribute;
  }
  return std::nullopt;
}

void EnvelopeColumns::fill(Batch& batch, const MessagePartition& partition, std::span<const RowOrigin> origins) {
  for (const auto& [column, attribute, is_stand_in] : wanted_) {
    auto* values = batch.arena->allocate<Value>(batch.size);
    const bool varies = attribute != Attribute::source_name && attribute != Attribute::partition;
    const Message* last = nullptr;
    Value value;
    for (const Row row : batch.rows) {
      if (last == nullptr || (varies && origins[row].message != last)) {
        last = origins[row].message;
        value = value_of(attribute, partition, *last, *batch.arena);
      }
      if (attribute == Attribute::place) value = Value::integer(origins[row].place);
      values[row] = is_stand_in && !batch.columns[column][row].is_absent() ? batch.columns[column][row] : value;
    }
    batch.columns[column] = Column(values);
  }
}

std::span<const Field> EnvelopeColumns::attributes_of(const MessagePartition& partition, const Message& message) {
  arena_.reset();
  attributes_.clear();
  for (const Attribute attribute : {Attribute::source_name, Attribute::source_time, Attribute::offset,
                                    Attribute::partition, Attribute::key, Attribute::headers}) {
    attributes_.push_back({attribute_key(attribute), value_of(attribute, partition, message, arena_)});
  }
  attributes_.push_back({attribute_key(Attribute::place), Value::integer(0)});
  return attributes_;
}

Value EnvelopeColumns::value_of(Attribute attribute, const MessagePartition& partition, const Message& message,
                                Arena& arena) {
  switch (attribute) {
    case Attribute::source_name: return text_or_binary(partition.topic, arena);
    case Attribute::source_time: return Value::time(message.time);
    case Attribute::offset: return Value::integer(static_cast<int64_t>(message.offset));
    case Attribute::partition: return Value::integer(partition.number);
    case Attribute::key: return text_or_binary(message.key, arena);
    case Attribute::headers: return record_of(message.headers, arena);
    default: return {};
  }
}

// Of headers with one name, the last counts.
Value EnvelopeColumns::record_of(std::string_view headers, Arena& arena) {
  headers_.clear();
  for (const MessageHeader& header : headers_of(headers)) headers_.push_back(header);
  names_.erase(names_.begin(), names_.end());
  std::ranges::reverse(headers_);
  std::erase_if(headers_, [&](const MessageHeader& header) { return !names_.insert(header.name).second; });
  for (const auto& [name, value] : headers_ | std::views::reverse) {
    record_.add(to_text(text_or_binary(name, arena), arena).bytes(), text_or_binary(value, arena));
  }
  return record_.finish_record(arena);
}

}  // namespace penstock
