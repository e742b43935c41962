#pragma once

#include <string>

namespace penstock::server {

// Does a task for the server that started this process. False if it threw.
bool work_for_server(const std::string& task);

}  // namespace penstock::server
