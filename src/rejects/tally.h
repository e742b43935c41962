#pragma once

#include <string>
#include <vector>

#include "rejects/reject_lines.h"

namespace penstock::rejects {

struct Tally {
  std::string stage;
  std::string reason;
  uint64_t rows = 0;
  uint64_t replayable = 0;  // Those that are kept as whole records of an input.
};

// The most frequent first.
std::vector<Tally> tally(const RejectLines& lines, const LineFilter& filter);

}  // namespace penstock::rejects
