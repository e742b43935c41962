#include "server/worker/tasks.h"

#include <map>

#include "server/resources/probe.h"
#include "server/sessions/sessions.h"

namespace penstock::server {

Task find_task(std::string_view name) {
  static const std::map<std::string_view, Task> tasks = {
      {"session", run_session},
      {"test_connection", test_connection},
      {"generate", generate_task},
  };
  const auto found = tasks.find(name);
  return found == tasks.end() ? nullptr : found->second;
}

}  // namespace penstock::server
