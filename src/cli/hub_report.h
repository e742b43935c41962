#pragma once

#include <string>

#include "connectors/hub/topic.h"

// What `penstock hub` prints.
namespace penstock::cli {

// As in "4 partitions, kept for 7d".
std::string describe(const hub::TopicSettings& settings);
std::string list_topics(const hub::Hub& hub, bool as_json);
std::string show_topic(const hub::Hub& hub, const hub::Topic& topic, bool as_json);

}  // namespace penstock::cli
