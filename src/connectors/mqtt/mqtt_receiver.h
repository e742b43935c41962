#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/mqtt/mqtt_client.h"
#include "connectors/spool/spooled_source.h"

namespace penstock {

struct MqttConfig {
  MqttBroker broker;
  std::vector<std::string> filters;
  int quality = 1;
  std::string client_id;          // Empty for one that belongs to the job's state.
  std::optional<bool> version_5;  // None to find out.
  bool takes_retained = true;
};

// Each message's key is its topic. It is acknowledged once it is in the spool.
std::unique_ptr<Receiver> make_mqtt_receiver(MqttConfig config);

}  // namespace penstock
