#pragma once

#include "connectors/kafka/access.h"
#include "connectors/messages/payload.h"
#include "connectors/mqtt/mqtt_client.h"
#include "flow/flow.h"

// How a stage would reach its server, for testing that alone. Its other options are ignored, and may be missing.
namespace penstock::flow {

kafka::Access kafka_access(const Item& options, const Flow& flow);
MqttBroker mqtt_access(const Item& options, const Flow& flow);
// `registry` is the value of that option.
RegistryConfig registry_access(const Item& registry, const Flow& flow);

// Reads those of the item's entries that `options` has.
template <class Record>
Record read_some(const Options<Record>& options, Item item) {
  std::erase_if(item.entries, [&](const Entry& entry) {
    return !std::ranges::contains(options.infos, entry.key.value, &OptionInfo::name);
  });
  Record record{};
  read_record(options.infos, item, &record);
  return record;
}

}  // namespace penstock::flow
