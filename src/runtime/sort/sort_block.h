#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"

namespace penstock {

// What is sorted in place of a row, as one 128-bit number: the first bytes of its key, then where it lies. Rows lie in
// the order that they came, so ties keep that order.
struct alignas(16) SortEntry {
  static constexpr size_t prefix_size = 11;
  static constexpr uint64_t offset_mask = (uint64_t{1} << 40) - 1;

  uint64_t low;
  uint64_t high;

  // From a padded key.
  static SortEntry of(std::string_view key, uint64_t offset) {
    const auto first = [](const char* bytes, size_t count) {
      const uint64_t word = std::byteswap(load<uint64_t>(bytes));
      return count >= 8 ? word : word & ~(~uint64_t{0} >> 8 * count);
    };
    const uint64_t tail = key.size() > 8 ? first(key.data() + 8, key.size() - 8) & ~offset_mask : 0;
    return {tail | offset, first(key.data(), key.size())};
  }

  uint64_t offset() const { return low & offset_mask; }
  uint8_t first_byte() const { return static_cast<uint8_t>(high >> 56); }
  __uint128_t prefix() const { return __uint128_t{high} << 64 | (low & ~offset_mask); }
};

// A view of a row as it is stored: two sizes, the key beyond the entry's prefix, and the payload.
class SortRow {
 public:
  static constexpr size_t header_size = 2 * sizeof(uint32_t);

  explicit SortRow(const char* start) : start_(start) {}

  std::string_view whole() const { return {start_, load<uint32_t>(start_)}; }
  std::string_view key_rest() const { return {start_ + header_size, load<uint32_t>(start_ + sizeof(uint32_t))}; }
  std::string_view payload() const { return {key_rest().end(), whole().end()}; }

 private:
  const char* start_;
};

// Rows with keys that order as `memcmp` does, none being the start of another.
class SortBlock {
 public:
  // Starts a row, whose payload the caller then appends to `payload()`.
  void begin_row(std::string_view padded_key) {
    row_start_ = rows_.size();
    entries_.put(SortEntry::of(padded_key, row_start_));
    const size_t rest = padded_key.size() - std::min(padded_key.size(), SortEntry::prefix_size);
    char* out = store(rows_.room(SortRow::header_size + rest) + sizeof(uint32_t), static_cast<uint32_t>(rest));
    if (rest > 0) {
      out = copy_padded(out, padded_key.substr(SortEntry::prefix_size));
      has_long_keys_ = true;
    }
    rows_.commit(out);
  }
  Buffer& payload() { return rows_; }
  void end_row() {
    if (rows_.size() - row_start_ > UINT32_MAX) [[unlikely]]
      refuse_huge_row();
    store(rows_.data() + row_start_, static_cast<uint32_t>(rows_.size() - row_start_));
  }

  // Appends the first `count` rows of an unsorted block.
  void append(const SortBlock& other, size_t count);
  // Appends a row of another block.
  void append(const SortEntry& entry, SortRow row) {
    entries_.put(SortEntry{(entry.low & ~SortEntry::offset_mask) | rows_.size(), entry.high});
    rows_.commit(copy_padded(rows_.room(row.whole().size()), row.whole()));
    has_long_keys_ |= !row.key_rest().empty();
  }
  void reserve(size_t rows, size_t row_bytes) {
    entries_.room(rows * sizeof(SortEntry));
    rows_.room(row_bytes);
  }
  // Orders the entries by key, on up to so many threads.
  void sort(unsigned threads);
  void clear() {
    rows_.clear();
    entries_.clear();
    has_long_keys_ = false;
  }

  std::span<const SortEntry> entries() const {
    return {reinterpret_cast<const SortEntry*>(entries_.data()), entries_.size() / sizeof(SortEntry)};
  }
  SortRow row(const SortEntry& entry) const { return SortRow(rows_.data() + entry.offset()); }
  std::string_view row_bytes() const { return rows_.view(); }
  size_t bytes() const { return rows_.size() + entries_.size(); }

  // Calls `visit` with each of these entries and its row, fetching rows ahead since they lie scattered.
  template <class Visit>
  void for_each(std::span<const SortEntry> some, Visit&& visit) const {
    constexpr size_t ahead = 24;
    if (some.empty()) return;
    const char* rows = rows_.data();
    // With the bytes after a row that vector code loads.
    const size_t reach = std::min<size_t>(rows_.size() / entries().size() + 48, 512);
    for (size_t i = 0; i < some.size() + ahead; ++i) {
      for (size_t at = 0; i < some.size() && at < reach; at += 64) __builtin_prefetch(rows + some[i].offset() + at);
      if (i >= ahead) visit(some[i - ahead], SortRow(rows + some[i - ahead].offset()));
    }
  }

 private:
  [[noreturn]] static void refuse_huge_row();

  Buffer rows_;
  Buffer entries_;
  size_t row_start_ = 0;
  bool has_long_keys_ = false;
};

}  // namespace penstock
