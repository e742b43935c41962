#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/file_system.h"
#include "runtime/sort/sort_block.h"

namespace penstock {

// Where a sorted block lies in a spill file: the start of the keys with each first byte, and then its end.
using SpilledRun = std::array<uint64_t, 257>;

// Appends a sorted block to a file that is `file_size` long: each entry, then its row.
SpilledRun spill(const SortBlock& block, File& file, uint64_t file_size);

// Merges stretches of spilled runs. Of equal keys, the earlier stretch's comes first.
class RunMerger {
 public:
  struct Stretch {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  // Reads through buffers that take about `memory` in all.
  RunMerger(File& file, std::span<const Stretch> stretches, size_t memory);

  bool done() const { return heap_.empty(); }
  // Valid until `next`.
  SortRow row() const { return heap_.front().input->row(); }
  void next();

 private:
  struct Input {
    Stretch unread;
    Buffer buffer;
    size_t at = 0;

    SortRow row() const { return SortRow(buffer.data() + at + sizeof(SortEntry)); }
  };
  struct Head {
    __uint128_t prefix;
    Input* input;

    bool operator<(const Head& other) const;
  };

  // Makes the record at the input's place whole in its buffer; false at its end.
  bool load_head(Head& head);
  void refill(Input& input, size_t needed);

  File& file_;
  size_t read_size_;
  std::vector<Input> inputs_;
  std::vector<Head> heap_;  // The least first.
};

}  // namespace penstock
