#include "server/sessions/queue.h"

#include <algorithm>
#include <utility>

namespace penstock::server {

bool Queue::has_work() const { return !rows_.empty() || std::ranges::any_of(marks_, &Mark::is_end); }

void Queue::announce() {
  if (rows_.empty()) wakeup.signal();
}

void Queue::push(QueuedRow row) {
  if (skips_) return;
  announce();
  bytes_ += row.packed.size();
  rows_.push_back(std::move(row));
}

void Queue::push_watermark(Time time) {
  if (time <= (marks_.empty() ? watermark : marks_.back().watermark)) return;
  announce();
  const uint64_t entered = rows_gone_ + rows_.size();
  if (marks_.empty() || marks_.back().is_end || marks_.back().rows_before != entered) marks_.push_back({entered});
  marks_.back().watermark = time;
}

void Queue::push_end(std::vector<std::string> names) {
  if (std::exchange(skips_, false)) return;
  announce();
  marks_.push_back({.rows_before = rows_gone_ + rows_.size(), .is_end = true, .header = std::move(names)});
}

void Queue::stall() {
  is_quiet = false;
  for (Partition& partition : partitions) partition.caught_up = false;
}

QueuedRow Queue::pop() {
  QueuedRow row = std::move(rows_.front());
  rows_.pop_front();
  bytes_ -= row.packed.size();
  ++rows_gone_;
  return row;
}

bool Queue::take(size_t most, std::vector<QueuedRow>& taken) {
  constexpr size_t most_taken_bytes = size_t{1} << 20;
  while (!marks_.empty() && marks_.front().rows_before <= rows_gone_) {
    Mark mark = std::move(marks_.front());
    marks_.pop_front();
    watermark = mark.watermark;
    if (!mark.is_end) continue;
    header = std::move(mark.header);
    return true;
  }
  most = std::min(most, marks_.empty() ? rows_.size() : marks_.front().rows_before - rows_gone_);
  for (const size_t before = bytes_; taken.size() < most && before - bytes_ < most_taken_bytes;) {
    if (!taken.empty() && taken.back().partition != rows_.front().partition) break;
    taken.push_back(pop());
  }
  if (rows_.empty() && marks_.empty()) wakeup.clear();
  return false;
}

void Queue::drop_rows() {
  while (!rows_.empty()) pop();
}

void Queue::skip_to_end() {
  for (std::vector<QueuedRow> taken; has_work(); taken.clear()) {
    if (take(most_rows, taken)) return;
  }
  skips_ = true;
}

bool Board::is_deadlocked(const std::string& stage) const {
  auto next = waits_for.find(stage);
  for (size_t steps = 0; next != waits_for.end() && steps < waits_for.size(); ++steps) {
    if (next->second == stage) return true;
    next = waits_for.find(next->second);
  }
  return false;
}

}  // namespace penstock::server
