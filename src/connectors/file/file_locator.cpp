#include "connectors/file/file_locator.h"

#include <algorithm>
#include <utility>

#include "connectors/file/file_rows.h"

namespace penstock {

uint64_t LineFinder::line_at(uint64_t offset) {
  const size_t index = offset / block_size;
  while (first_lines_.size() <= index) {
    load_block(first_lines_.size() - 1);
    first_lines_.push_back(first_lines_.back() + count_lines(block_.view()));
  }
  load_block(index);
  const size_t within = std::min<size_t>(offset % block_size, block_.size());
  if (within < counted_bytes_) counted_bytes_ = counted_lines_ = 0;
  counted_lines_ += count_lines(block_.view().substr(counted_bytes_, within - counted_bytes_));
  counted_bytes_ = within;
  return first_lines_[index] + counted_lines_;
}

void LineFinder::load_block(size_t index) {
  if (index == block_index_) return;
  block_.resize(block_size);
  block_.resize(file_->read_at(index * block_size, {block_.data(), block_size}));
  block_index_ = index;
  counted_bytes_ = counted_lines_ = 0;
}

void FileLocator::add(Stretch stretch) {
  const std::scoped_lock lock(mutex_);
  while (!stretches_.empty() && stretches_.back().first >= stretch.first) stretches_.pop_back();
  if (stretches_.size() == capacity_) stretches_.pop_front();
  stretches_.push_back(std::move(stretch));
}

std::optional<Origin> FileLocator::locate(Position position) {
  std::unique_lock lock(mutex_);
  const auto after = std::ranges::upper_bound(stretches_, position, {}, &Stretch::first);
  if (after == stretches_.begin() || position >= after[-1].end) return std::nullopt;
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it is used without the lock.
  const Stretch stretch = after[-1];
  lock.unlock();
  Origin origin{stretch.name, (position - stretch.start) >> stretch.position_bits};
  if (!stretch.has_lines_to_find) return origin;
  try {
    if (std::exchange(lines_of_, stretch.first) != stretch.first) {
      lines_.reset();
      lines_.emplace(files_.open(stretch.name));
    }
    if (lines_) origin.line = lines_->line_at(origin.offset);
  } catch (const Error&) {
    // The file has been archived or removed since.
    lines_.reset();
  }
  return origin;
}

}  // namespace penstock
