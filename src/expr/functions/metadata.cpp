#include <array>

#include "base/text.h"
#include "data/compare.h"
#include "data/nested.h"
#include "expr/define.h"
#include "expr/functions/families.h"
#include "expr/guid.h"
#include "expr/paths.h"

namespace penstock {
namespace {

// A row's attributes, in the order of the function's arguments. A file has only the first three.
struct Envelope {
  Value source_name;
  Value source_time;
  Value offset;
  Value partition;
  Value key;
  Value headers;
  Value place;

  bool is_of_message() const { return !partition.is_null(); }
};

Value event_id(const Envelope& envelope, Arena& arena) {
  uint64_t seed = envelope.offset.bits();
  if (envelope.is_of_message()) {
    // The time tells apart the messages of a source that numbers them afresh in each run.
    const std::array numbers = {envelope.partition.bits(), envelope.place.bits(), envelope.source_time.bits(), seed};
    seed = hash_bytes({reinterpret_cast<const char*>(numbers.data()), sizeof numbers}, 0);
  }
  const std::string_view source = envelope.source_name.bytes();
  return make_guid(hash_bytes(source, seed), hash_bytes(source, ~seed), arena);
}

Value file_property(std::string_view name, const Envelope& file) {
  if (same_name(name, "BlobName")) return file.source_name;
  if (same_name(name, "BlobLastModifiedUtcTime")) return file.source_time;
  return same_name(name, "PartitionId") ? Value::integer(0) : Value();
}

// Rows must not depend on when they are processed, so that time is their arrival too.
Value hub_property(std::string_view name, const Envelope& message, Arena& arena) {
  const auto properties = std::to_array<Field>({{"EventEnqueuedUtcTime", message.source_time},
                                                {"EventProcessedUtcTime", message.source_time},
                                                {"PartitionId", message.partition},
                                                {"Offset", message.offset},
                                                {"SequenceNumber", message.offset},
                                                {"PartitionKey", message.key}});
  if (!name.empty()) {
    const auto* found = std::ranges::find_if(properties, [&](const Field& each) { return same_name(each.name, name); });
    return found == properties.end() ? Value() : found->value;
  }
  thread_local NestedBuilder record;
  for (const Field& property : properties) record.add(property.name, property.value);
  return record.finish_record(arena);
}

Value metadata(std::string_view path, const Envelope& envelope, Arena& arena) {
  if (!envelope.source_name.has_bytes()) return {};
  const std::string_view group = take_path_part(path);
  if (path.empty() && same_name(group, "EventId")) return event_id(envelope, arena);
  if (!envelope.is_of_message()) return path.empty() ? file_property(group, envelope) : Value();
  if (same_name(group, "User")) return path.empty() ? envelope.headers : value_at_path(envelope.headers, path);
  if (!same_name(group, "EventHub")) return path.empty() ? hub_property(group, envelope, arena) : Value();
  const std::string_view name = take_path_part(path);
  return path.empty() ? hub_property(name, envelope, arena) : Value();
}

}  // namespace

// What GetMetadataPropertyValue lowers to.
void add_metadata(FunctionRegistry& functions) {
  functions.add(define({"$metadata"}, [](std::string_view path, Rest given, Arena& arena) {
    return metadata(path, {given[0], given[1], given[2], given[3], given[4], given[5], given[6]}, arena);
  }));
}

}  // namespace penstock
