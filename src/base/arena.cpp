#include "base/arena.h"

#include <algorithm>

namespace penstock {

void Arena::next_block(size_t size) {
  // Blocks double from small, so that an arena which holds little costs little.
  const size_t usual = size_t{4096} << std::min<size_t>(blocks_in_use_, 7);
  if (blocks_in_use_ == blocks_.size()) blocks_.emplace_back();
  Buffer& block = blocks_[blocks_in_use_++];
  block.resize(std::max({size, usual, block.size()}));
  next_ = block.data();
  end_ = next_ + block.size();
}

}  // namespace penstock
