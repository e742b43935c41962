#include "runtime/sort/spill.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"

namespace penstock {

SpilledRun spill(const SortBlock& block, File& file, uint64_t file_size) {
  constexpr size_t write_size = size_t{256} << 10;
  SpilledRun run{};
  size_t next_byte = 0;
  Buffer pending;
  block.for_each(block.entries(), [&](const SortEntry& entry, SortRow row) {
    while (next_byte <= entry.first_byte()) run[next_byte++] = file_size + pending.size();
    pending.put(entry);
    pending.append(row.whole());
    if (pending.size() < write_size) return;
    file.write(pending.view());
    file_size += pending.size();
    pending.clear();
  });
  file.write(pending.view());
  while (next_byte < run.size()) run[next_byte++] = file_size + pending.size();
  return run;
}

bool RunMerger::Head::operator<(const Head& other) const {
  if (prefix != other.prefix) return prefix < other.prefix;
  return std::pair(input->row().key_rest(), input) < std::pair(other.input->row().key_rest(), other.input);
}

RunMerger::RunMerger(File& file, std::span<const Stretch> stretches, size_t memory)
    : file_(file), read_size_(std::clamp<size_t>(memory / stretches.size(), 4 << 10, 64 << 10)) {
  inputs_.reserve(stretches.size());
  for (const Stretch& stretch : stretches) {
    Head head{.input = &inputs_.emplace_back(stretch)};
    if (load_head(head)) heap_.push_back(head);
  }
  std::sort(heap_.begin(), heap_.end());
}

void RunMerger::next() {
  Head moved = heap_.front();
  moved.input->at += sizeof(SortEntry) + moved.input->row().whole().size();
  if (!load_head(moved)) {
    moved = heap_.back();
    heap_.pop_back();
    if (heap_.empty()) return;
  }
  size_t hole = 0;
  for (size_t child = 1; child < heap_.size(); hole = child, child = 2 * hole + 1) {
    child += child + 1 < heap_.size() && heap_[child + 1] < heap_[child] ? 1 : 0;
    if (moved < heap_[child]) break;
    heap_[hole] = heap_[child];
  }
  heap_[hole] = moved;
}

bool RunMerger::load_head(Head& head) {
  constexpr size_t fixed_size = sizeof(SortEntry) + SortRow::header_size;
  Input& input = *head.input;
  if (input.buffer.size() - input.at < fixed_size) {
    if (input.unread.start == input.unread.end) return false;
    refill(input, fixed_size);
  }
  const size_t size = sizeof(SortEntry) + input.row().whole().size();
  if (input.buffer.size() - input.at < size) refill(input, size);
  head.prefix = load<SortEntry>(input.buffer.data() + input.at).prefix();
  return true;
}

void RunMerger::refill(Input& input, size_t needed) {
  const size_t kept = input.buffer.size() - input.at;
  const size_t count = std::min<uint64_t>(std::max(needed, read_size_), input.unread.end - input.unread.start);
  if (kept > 0) std::memmove(input.buffer.data(), input.buffer.data() + input.at, kept);
  input.at = 0;
  input.buffer.resize(kept + count);
  if (file_.read_at(input.unread.start, {input.buffer.data() + kept, count}) != count) {
    throw Error::failure("A spill file is shorter than it was written");
  }
  input.unread.start += count;
}

}  // namespace penstock
