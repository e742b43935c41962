#pragma once

#include <cstddef>
#include <string>

#include "connectors/hub/topic.h"

namespace penstock::server {

// A JSON array of the newest messages of all partitions, newest first. It ends early rather than pass 8 MiB, unless
// its first message does.
std::string recent_messages(const hub::Topic& topic, size_t limit);

}  // namespace penstock::server
