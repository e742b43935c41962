#include "operators/aggregates/accumulator_set.h"

#include <utility>

namespace penstock {

AccumulatorSet::AccumulatorSet(std::vector<std::unique_ptr<Accumulator>> members, size_t header_size)
    : members_(std::move(members)), state_size_(header_size) {
  for (const auto& member : members_) member->lay_out(state_size_, queue_size_);
}

void AccumulatorSet::start(char* state) const {
  for (const auto& member : members_) member->start(state);
}

void AccumulatorSet::discard(char* state) const {
  for (const auto& member : members_) member->discard(state);
}

size_t AccumulatorSet::add(const Batch& batch, Rows rows, char* const* states) const {
  size_t grown = 0;
  for (const auto& member : members_) grown += member->add(batch, rows, states);
  return grown;
}

void AccumulatorSet::save(char* state, Buffer& out) const {
  for (const auto& member : members_) member->save(state, out);
}

void AccumulatorSet::absorb(char* state, Unpacker& saved) const {
  for (const auto& member : members_) member->absorb(state, saved);
}

void AccumulatorSet::start(SliceQueue& queue) const {
  for (const auto& member : members_) member->start_total(queue.total());
}

void AccumulatorSet::discard(SliceQueue& queue) const {
  for (const auto& member : members_) member->discard_total(queue.total());
}

void AccumulatorSet::push(SliceQueue& queue, Entry* slice) const { append(queue, slice, false); }

void AccumulatorSet::append(SliceQueue& queue, Entry* slice, bool folded) const {
  queue.slices.push(slice);
  if (!folded && queue.first_recent == nullptr) queue.first_recent = slice;
  for (const auto& member : members_) member->enter(queue.total(), slice->payload(), folded);
}

Entry* AccumulatorSet::pop(SliceQueue& queue) const {
  const bool none_folded = queue.slices.oldest() == queue.first_recent;
  if (none_folded) queue.first_recent = nullptr;
  for (const auto& member : members_) {
    if (none_folded) member->fold(queue.total(), queue.slices.newest());
    member->leave(queue.total(), queue.slices.oldest()->payload());
  }
  return queue.slices.pop();
}

void AccumulatorSet::save(const SliceQueue& queue, Buffer& out, const std::function<void(Entry*)>& save_slice) const {
  out.put(queue.slices.size());
  bool folded = true;
  for (Entry* slice : queue.slices) {
    folded &= slice != queue.first_recent;
    out.put(folded);
    save_slice(slice);
  }
}

void AccumulatorSet::restore(SliceQueue& queue, Unpacker& saved, const std::function<Entry*()>& restore_slice) const {
  for (auto count = saved.get<uint64_t>(); count > 0; --count) {
    const bool folded = saved.get<bool>();
    append(queue, restore_slice(), folded);
  }
}

}  // namespace penstock
