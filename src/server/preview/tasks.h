#pragma once

#include "server/worker/channel.h"

namespace penstock::server {

// Answers one of openapi.yaml's operations. The request is the call's body, with its `operation`, `bundle`, `text`,
// `draft`, `samples` folder and `is_viewer`.
void preview_task(const Json& request, Channel& server);

}  // namespace penstock::server
