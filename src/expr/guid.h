#pragma once

#include <fmt/format.h>

#include <cstdint>

#include "base/arena.h"
#include "data/value.h"

namespace penstock {

// The text of a version 4 GUID with these bits.
inline Value make_guid(uint64_t high, uint64_t low, Arena& arena) {
  char* out = arena.allocate(36);
  return Value::text({out, fmt::format_to(out, "{:08x}-{:04x}-4{:03x}-{:04x}-{:012x}", high >> 32, high >> 16 & 0xFFFF,
                                          high & 0xFFF, low >> 50 | 0x8000, low & 0xFFFF'FFFF'FFFF)});
}

}  // namespace penstock
