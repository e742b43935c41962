#pragma once

#include "server/call.h"

namespace penstock::server {

// For the problems of a run. A warning's hint may suggest a name from rows that are ahead of a mask, and a name may be
// a value, as in a file that has no header.
inline void withhold_hints(const Call& call, Json& problems) {
  if (call.role >= Role::editor) return;
  for (Json& problem : problems) {
    if (problem["level"] == "warning" && problem.contains("hint")) problem["hint"] = "";
  }
}

}  // namespace penstock::server
