#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "data/batch.h"
#include "data/packing.h"
#include "operators/state/fifo.h"

// How a stream join keeps its rows.
namespace penstock {

// Rows in the order that they came, which is that of time. They go by serial number.
class RowLog {
 public:
  struct Item {
    Time time = 0;
    Position position = 0;
    uint64_t hash = 0;
    uint64_t offset : 62 = 0;  // Of its values, among all the bytes ever logged.
    uint64_t has_hash : 1 = 0;
    uint64_t matched : 1 = 0;
  };

  uint64_t first() const { return items_.first(); }
  uint64_t next() const { return items_.next(); }
  Item& operator[](uint64_t serial) { return items_[serial]; }
  const Item& operator[](uint64_t serial) const { return items_[serial]; }
  // Valid until rows are added or dropped.
  Unpacker values(uint64_t serial) const { return Unpacker(bytes_.view().substr(items_[serial].offset - dropped_)); }

  void append(const Batch& batch, Row row, Value hash, std::span<const Column> columns) {
    items_.push({.time = batch.times[row],
                 .position = batch.positions[row],
                 .hash = hash.bits(),
                 .offset = dropped_ + bytes_.size(),
                 .has_hash = hash.is_null() ? 0U : 1U});
    for (const Column column : columns) pack(bytes_, column[row]);
  }
  void drop_before(uint64_t serial);

  void save(Buffer& state) const;
  // Serial numbers start again from 0.
  void restore(Unpacker& state);

 private:
  size_t dead_bytes() const { return items_.empty() ? bytes_.size() : items_.front().offset - dropped_; }

  Fifo<Item> items_;
  Buffer bytes_;
  uint64_t dropped_ = 0;  // Bytes that were before those in the buffer.
};

// Finds by hash the rows of a log whose age is within bounds. A row is linked only once it is old enough, and chains
// run from the newest row back, so a search meets no row of the wrong age but the one that ends it, and nothing is
// ever unlinked.
class AgeIndex {
 public:
  AgeIndex(const RowLog& log, Duration youngest, Duration oldest)
      : log_(log), youngest_(std::max<Duration>(youngest, 0)), oldest_(oldest) {}

  bool is_useful() const { return youngest_ <= oldest_; }

  // Sets `found` to the rows before `limit` that have this hash and a fitting age at `now`, newest first. Neither `now`
  // nor `limit` may ever go back.
  void search(uint64_t hash, Time now, uint64_t limit, std::vector<uint64_t>& found) {
    while (links_.next() < limit && now - log_[links_.next()].time >= youngest_) link_next();
    found.clear();
    for (uint64_t link = heads_[hash >> shift_]; link > links_.first(); link = links_[link - 1]) {
      const RowLog::Item& item = log_[link - 1];
      if (now - item.time > oldest_) break;
      if (item.hash == hash) found.push_back(link - 1);
    }
  }
  // Follows the log's `drop_before`.
  void forget_dropped();

 private:
  static constexpr size_t fewest_buckets = 256;
  static constexpr size_t buckets_per_row = 2;

  void link_next() {
    if (links_.size() >= heads_.size() / buckets_per_row) [[unlikely]]
      rebuild();
    links_.push(link(links_.next()));
  }
  // Makes the row the head of its chain, and returns the one before.
  uint64_t link(uint64_t serial) {
    const RowLog::Item& item = log_[serial];
    return item.has_hash != 0 ? std::exchange(heads_[item.hash >> shift_], serial + 1) : 0;
  }
  void rebuild();

  const RowLog& log_;
  Duration youngest_;
  Duration oldest_;
  // Heads and links are serial numbers plus one; 0 is none.
  std::vector<uint64_t> heads_ = std::vector<uint64_t>(fewest_buckets);
  int shift_ = std::countl_zero(fewest_buckets - 1);
  Fifo<uint64_t> links_;
};

}  // namespace penstock
