#pragma once

#include <cstddef>

namespace penstock {

// What Penstock refuses to go past. Each has a setting of the same name.
struct Limits {
  size_t max_record_size = size_t{64} << 20;
  size_t max_source_size = size_t{8} << 20;
  size_t max_depth = 256;
  size_t max_regex_steps = 1'000'000;
};

// No setting raises max_depth beyond this, so that recursion always fits a thread's stack.
inline constexpr size_t deepest_nesting = 2048;

}  // namespace penstock
