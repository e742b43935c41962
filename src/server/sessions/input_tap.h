#pragma once

#include <memory>
#include <optional>

#include "server/sessions/stage_run.h"

namespace penstock::server {

// An input as a test session reads it: when its stage may, and committing nothing, so that no group's offsets move.
// With no saved state, a live one skips what arrived before `start`.
std::unique_ptr<Source> tap_input(StageRun& run, std::unique_ptr<Source> input, std::optional<Time> start);

}  // namespace penstock::server
