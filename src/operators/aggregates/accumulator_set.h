#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "operators/aggregates/accumulator.h"

namespace penstock {

// The slices of one key that a moving window covers, oldest first. A slice is an entry whose payload holds states.
// The accumulators' totals follow this in memory.
//
// Each slice costs O(1) amortised, however many there are. They form two stacks: each of the older ones has been
// *folded* to cover the rest of its stack, and the total covers the recent ones.
struct SliceQueue {
  EntryList slices;
  Entry* first_recent = nullptr;

  char* total() { return reinterpret_cast<char*>(this); }
  char* folded() const { return slices.oldest() == first_recent ? nullptr : slices.oldest()->payload(); }
};

// Several aggregates, side by side in blocks of memory.
class AccumulatorSet {
 public:
  // A block of states begins with `header_size` bytes that are its owner's.
  AccumulatorSet(std::vector<std::unique_ptr<Accumulator>> members, size_t header_size);

  size_t state_size() const { return state_size_; }
  size_t queue_size() const { return queue_size_; }
  Accumulator& operator[](size_t index) const { return *members_[index]; }

  // As Accumulator's, for each.
  void start(char* state) const;
  void discard(char* state) const;
  size_t add(const Batch& batch, Rows rows, char* const* states) const;
  void save(char* state, Buffer& out) const;
  void absorb(char* state, Unpacker& saved) const;

  // A queue needs `queue_size()` bytes. Its slices are its owner's to free.
  void start(SliceQueue& queue) const;
  void discard(SliceQueue& queue) const;
  void push(SliceQueue& queue, Entry* slice) const;
  Entry* pop(SliceQueue& queue) const;
  void save(const SliceQueue& queue, Buffer& out, const std::function<void(Entry*)>& save_slice) const;
  void restore(SliceQueue& queue, Unpacker& saved, const std::function<Entry*()>& restore_slice) const;

 private:
  void append(SliceQueue& queue, Entry* slice, bool folded) const;

  std::vector<std::unique_ptr<Accumulator>> members_;
  size_t state_size_;
  size_t queue_size_ = sizeof(SliceQueue);
};

}  // namespace penstock
