#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "connectors/messages/message_output.h"

namespace penstock {

struct HubSinkConfig {
  std::string folder;
  std::string topic;
  std::optional<uint32_t> partitions;  // Of the topic, if it has to be made.
  bool appends_at_once = false;        // At least once, instead of at each checkpoint.
  size_t max_message_size = 0;
  MessageOutputConfig messages;
};

std::unique_ptr<Sink> make_hub_sink(HubSinkConfig config);

}  // namespace penstock
