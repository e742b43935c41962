#pragma once

#include <string_view>

#include "server/worker/channel.h"

// What a worker can be asked to do. When the server goes away the worker is asked to stop, and soon after is ended.
namespace penstock::server {

inline constexpr int channel_descriptor = 3;
// In the message that tells what a task threw.
inline constexpr const char* thrown_key = "thrown";

// What it throws is sent to the server. Any Error is taken for a fault of the flow or its surroundings: status 422.
// After the one message that `ask_worker` waits for, the worker may be killed at any moment.
using Task = void (*)(const Json& request, Channel& server);

void generate_task(const Json& request, Channel& server);

// Null if there is none of this name.
Task find_task(std::string_view name);

}  // namespace penstock::server
