#pragma once

#include <memory>
#include <string>

#include "connectors/messages/payload.h"
#include "runtime/source.h"

namespace penstock {

struct HubSourceConfig {
  std::string folder;
  std::string topic;
  std::string group;
  PayloadFormat format;
  bool is_bounded = false;          // It stops at the end that the topic has when it is opened.
  bool skips_lost_offsets = false;  // Instead of stopping the job.
};

std::unique_ptr<Source> make_hub_source(HubSourceConfig config);

}  // namespace penstock
