#pragma once

#include <memory>

#include "connectors/kafka/client.h"

namespace penstock::kafka {

struct Session {
  Settings settings;               // Of the route that worked, for further clients.
  std::unique_ptr<Client> client;  // Connected by it.
};

// Finds the best of the routes that the cluster takes. Waits while it is out of reach, and throws if it takes none.
// `extra` is for the session's own client.
Session sign_in(const Access& access, const Settings& extra, const Surroundings& surroundings, Outage& outage);

}  // namespace penstock::kafka
