#include "formats/streams/backlog.h"

#include <algorithm>
#include <utility>

namespace penstock {
namespace {

constexpr size_t max_filling_bytes = size_t{128} << 20;  // Over all of an output's files.
constexpr size_t min_block_size = size_t{16} << 10;
constexpr size_t max_queued_bytes = size_t{128} << 20;
constexpr size_t max_queued_blocks = 32;
constexpr size_t max_spares = 4;

}  // namespace

void Backlog::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (waiting_.empty()) return;
    const std::shared_ptr<Block> block = waiting_.front().lock();
    waiting_.pop_front();
    lock.unlock();
    if (block) encode(*block);
  }
}

void Backlog::encode(Block& block) {
  std::call_once(block.once_, [&] {
    try {
      block.encoded = take_spare(encoded_spares_);
      block.encode();
      keep_spare(std::move(block.plain), plain_spares_);
    } catch (...) {
      block.failure_ = std::current_exception();
    }
    block.done_ = true;
  });
}

Buffer Backlog::take_spare(std::vector<Buffer>& spares) {
  const std::scoped_lock lock(mutex_);
  if (spares.empty()) return {};
  Buffer spare = std::move(spares.back());
  spares.pop_back();
  return spare;
}

// Memory that was touched before costs no page faults.
void Backlog::keep_spare(Buffer buffer, std::vector<Buffer>& spares) {
  buffer.clear();
  const std::scoped_lock lock(mutex_);
  if (spares.size() < max_spares) spares.push_back(std::move(buffer));
}

BlockQueue::BlockQueue(Backlog& backlog, size_t block_size) : backlog_(backlog), block_size_(block_size) {
  ++backlog_.open_files_;
}

BlockQueue::~BlockQueue() { --backlog_.open_files_; }

size_t BlockQueue::room() const {
  const size_t size = std::clamp(max_filling_bytes / backlog_.open_files_, min_block_size, block_size_);
  return size - std::min(size, filling_.size());
}

void BlockQueue::push(std::shared_ptr<Block> block) {
  queued_bytes_ += block->plain_size_ = filling_.size();
  block->plain = std::exchange(filling_, backlog_.take_spare(backlog_.plain_spares_));
  queued_.push_back(std::move(block));
  const std::scoped_lock lock(backlog_.mutex_);
  backlog_.waiting_.push_back(queued_.back());
}

std::shared_ptr<Block> BlockQueue::pop(bool wait) {
  wait |= queued_bytes_ > max_queued_bytes || queued_.size() > max_queued_blocks;
  if (queued_.empty() || !(wait || queued_.front()->done_)) return nullptr;
  if (!queued_.front()->done_) backlog_.work();
  std::shared_ptr<Block> block = std::move(queued_.front());
  queued_.pop_front();
  queued_bytes_ -= block->plain_size_;
  backlog_.encode(*block);
  if (block->failure_) std::rethrow_exception(block->failure_);
  return block;
}

}  // namespace penstock
