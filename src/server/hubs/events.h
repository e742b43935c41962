#pragma once

#include <optional>
#include <string_view>

#include "connectors/hub/message_batch.h"

namespace penstock::server {

// A message for each JSON object of a request's body, spelled as it is there. The objects may follow one another, or
// be the items of an array. Throws an authoring Error that gives the place of the first fault, and none of the data.
hub::MessageBatch pack_events(std::string_view body, std::optional<std::string_view> key, Time now);

}  // namespace penstock::server
