#pragma once

#include <functional>

namespace penstock {

// Runs `work` on `count` new threads, and waits for them, calling `tick` some ten times a second. At the first
// exception, or an interrupt, it calls `stop`, which must make the threads return, and wakes those that wait for a
// pipe. It throws that exception once all have returned.
void run_threads(unsigned count, const std::function<void()>& work, const std::function<void()>& stop,
                 const std::function<void()>& tick);

}  // namespace penstock
