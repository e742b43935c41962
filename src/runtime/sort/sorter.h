#pragma once

#include <atomic>
#include <future>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "runtime/sort/sort_block.h"
#include "runtime/sort/spill.h"

namespace penstock {

// The memory that a run's sorters share, and where they go when it is used up.
struct SortSpace {
  FileSystem& files;
  std::string folder;
  size_t memory = 0;
  unsigned threads = 1;
  std::atomic<size_t> used = 0;
  std::atomic<uint64_t> spilled = 0;
};

// Some consecutive rows of a sorted sequence.
class SortedRows {
 public:
  // Valid until this object is filled again.
  std::span<const std::string_view> payloads();
  size_t size() const { return size_; }

 private:
  friend class SortedCursor;

  const SortBlock* block_ = nullptr;  // Null when the payloads were copied, each after its size.
  std::span<const SortEntry> entries_;
  size_t size_ = 0;
  Buffer copied_;
  std::vector<std::string_view> payloads_;
};

class SortedCursor {
 public:
  SortedCursor(const SortBlock& block, std::span<const SortEntry> entries) : block_(&block), entries_(entries) {}
  explicit SortedCursor(RunMerger merger) : merger_(std::move(merger)) {}

  bool done() const { return merger_ ? merger_->done() : entries_.empty(); }
  // Moves up to `count` rows into `rows`; fewer if they are large. False if there were none.
  bool take(size_t count, SortedRows& rows);
  void skip(uint64_t count);

 private:
  const SortBlock* block_ = nullptr;
  std::span<const SortEntry> entries_;
  std::optional<RunMerger> merger_;
};

// A stable sort of any number of rows. When its share of memory is full it sorts and spills that, in the background.
class Sorter {
 public:
  explicit Sorter(SortSpace& space) : space_(space) {}
  Sorter(const Sorter&) = delete;
  Sorter& operator=(const Sorter&) = delete;
  ~Sorter() { space_.used -= held_; }

  // Takes the block's first `count` rows, and empties it. Any thread may call it; ties keep the order of the calls.
  void add(SortBlock& block, size_t count = SIZE_MAX);
  // After the last `add`.
  void finish();
  // After `finish`: makes it as new, for other rows.
  void clear();

  // After `finish`, any thread may read: all rows, or those whose keys start with one byte.
  SortedCursor cursor(std::optional<uint8_t> first_byte = std::nullopt) const;

 private:
  void start_spill();
  void hold(size_t bytes);

  SortSpace& space_;
  std::mutex mutex_;
  SortBlock filling_;
  SortBlock spilling_;
  size_t held_ = 0;
  std::unique_ptr<File> file_;
  std::vector<SpilledRun> runs_;
  std::future<void> spill_;  // Last, so that it is awaited before what it uses is destroyed.
};

}  // namespace penstock
