#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

namespace penstock {

// A few of the messages of each partition, for a sample.
struct Excerpt {
  uint64_t count = 0;
  bool is_newest = false;

  // Of the offsets from `first` up to `end`, those to read.
  std::pair<uint64_t, uint64_t> within(uint64_t first, uint64_t end) const {
    const uint64_t taken = first < end ? std::min(count, end - first) : 0;
    return is_newest && taken > 0 ? std::pair(end - taken, end) : std::pair(first, first + taken);
  }
};

// What sources of messages are besides a Source.
class Sampleable {
 public:
  virtual ~Sampleable() = default;
  // Before `open`, of a source that is never saved or committed. One of stored messages must be bounded, and reads only
  // the excerpt. One that is sent messages takes none from a job, and leaves no session behind.
  virtual void sample(Excerpt excerpt) = 0;
};

}  // namespace penstock
