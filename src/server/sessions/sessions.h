#pragma once

#include "server/json.h"

namespace penstock::server {

class Channel;

// The worker's task. The request has the draft's `bundle`, and a `folder` for the session's state.
void run_session(const Json& request, Channel& server);

}  // namespace penstock::server
