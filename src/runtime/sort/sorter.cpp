#include "runtime/sort/sorter.h"

#include <algorithm>
#include <utility>

namespace penstock {
namespace {

constexpr size_t max_bytes_taken = size_t{512} << 10;
constexpr size_t max_bytes_kept = size_t{32} << 20;

}  // namespace

std::span<const std::string_view> SortedRows::payloads() {
  payloads_.clear();
  if (block_ != nullptr) {
    block_->for_each(entries_, [&](const SortEntry&, SortRow row) { payloads_.push_back(row.payload()); });
    return payloads_;
  }
  for (const char *at = copied_.data(), *end = at + copied_.size(); at != end; at = payloads_.back().end()) {
    payloads_.emplace_back(at + sizeof(uint32_t), load<uint32_t>(at));
  }
  return payloads_;
}

bool SortedCursor::take(size_t count, SortedRows& rows) {
  if (done()) return false;
  rows.block_ = block_;
  if (merger_) {
    rows.copied_.clear();
    for (rows.size_ = 0; rows.size_ < count && !merger_->done() && rows.copied_.size() < max_bytes_taken;
         ++rows.size_, merger_->next()) {
      const std::string_view payload = merger_->row().payload();
      rows.copied_.put(static_cast<uint32_t>(payload.size()));
      rows.copied_.append(payload);
    }
  } else {
    const size_t usual_row = block_->bytes() / block_->entries().size();
    rows.entries_ = entries_.first(std::min({count, entries_.size(), 1 + max_bytes_taken / usual_row}));
    rows.size_ = rows.entries_.size();
    entries_ = entries_.subspan(rows.size_);
  }
  return true;
}

void SortedCursor::skip(uint64_t count) {
  for (SortedRows rows; count > 0 && take(count, rows);) count -= rows.size();
}

void Sorter::add(SortBlock& block, size_t count) {
  const std::scoped_lock lock(mutex_);
  if (!file_ && filling_.entries().empty() && count >= block.entries().size()) {
    std::swap(filling_, block);
  } else {
    filling_.append(block, std::min(count, block.entries().size()));
  }
  block.clear();
  hold(std::max(held_, filling_.bytes() + (file_ ? held_ / 2 : 0)));
  // Half of what others leave, since one block fills while the one before is written.
  const size_t left = space_.memory - std::min(space_.memory, space_.used - held_);
  if (filling_.bytes() >= std::max(left / 2, space_.memory / 32)) start_spill();
}

void Sorter::start_spill() {
  if (spill_.valid()) spill_.get();
  if (!file_) file_ = space_.files.create_scratch(space_.folder);
  std::swap(filling_, spilling_);
  filling_.clear();
  hold(std::max(held_, 2 * spilling_.bytes()));
  spill_ = std::async(std::launch::async, [this] {
    spilling_.sort(1);
    runs_.push_back(spill(spilling_, *file_, runs_.empty() ? 0 : runs_.back().back()));
    space_.spilled += runs_.back().back() - runs_.back().front();
  });
}

void Sorter::finish() {
  if (!file_) return filling_.sort(space_.threads);
  start_spill();
  spill_.get();
  filling_ = spilling_ = {};
  hold(0);
}

void Sorter::clear() {
  if (filling_.bytes() > max_bytes_kept) filling_ = {};
  filling_.clear();
  file_.reset();
  runs_.clear();
  hold(0);
}

void Sorter::hold(size_t bytes) { space_.used += bytes - std::exchange(held_, bytes); }

SortedCursor Sorter::cursor(std::optional<uint8_t> first_byte) const {
  if (!file_) {
    const std::span<const SortEntry> all = filling_.entries();
    if (!first_byte) return {filling_, all};
    return {filling_, std::ranges::equal_range(all, *first_byte, {}, &SortEntry::first_byte)};
  }
  std::vector<RunMerger::Stretch> stretches;
  stretches.reserve(runs_.size());
  for (const SpilledRun& run : runs_) {
    stretches.push_back({run[first_byte.value_or(0)], run[first_byte.value_or(UINT8_MAX) + size_t{1}]});
  }
  return SortedCursor(RunMerger(*file_, stretches, space_.memory / 8 / space_.threads));
}

}  // namespace penstock
