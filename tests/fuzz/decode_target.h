#pragma once

#include <cstdint>
#include <cstdlib>

#include "formats/decode_all.h"

namespace penstock {

// Any bytes decode without a crash, to valid JSON, and to the same rows wherever chunks end.
inline int fuzz_decoder(std::string_view format, const std::string& file, size_t chunk_size) {
  const Decoded whole = decode_all(format, file, SIZE_MAX);
  if (decode_all(format, file, chunk_size) != whole) std::abort();
  Arena arena;
  for (const std::string& row : whole.rows) {
    if (!is_valid_utf8(row) || parse_json(row, arena, deepest_nesting).is_error()) std::abort();
  }
  return 0;
}

}  // namespace penstock
