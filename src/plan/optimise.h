#pragma once

#include "plan/plan.h"

namespace penstock {

// Makes a plan ready to run: removes the nodes that no Write depends on, moves filters toward the scans within their
// stage, finds the keys of joins, drops what defines unread columns, and sets each node's `live`.
// Column ids stay as they are; node ids change, in `stages` too.
void optimise(Plan& plan);

}  // namespace penstock
