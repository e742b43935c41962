#pragma once

#include <memory>
#include <span>
#include <string>

#include "runtime/source.h"
#include "server/preview/sample.h"

namespace penstock::server::preview {

// A bounded source of records that outlive it. Below its input, a row's position is its record's index.
std::unique_ptr<Source> make_sample_source(std::span<const SampledRecord> records, bool has_messages);

inline size_t record_index(Position position) { return position & ((Position{1} << position_offset_bits) - 1); }

}  // namespace penstock::server::preview
