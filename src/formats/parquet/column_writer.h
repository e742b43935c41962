#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "data/byte_scan.h"
#include "formats/streams/compression.h"

namespace penstock::parquet {

// These two are numbered as in the format.
enum class Physical : uint8_t { boolean = 0, int32 = 1, int64 = 2, float_ = 4, double_ = 5, bytes = 6, fixed = 7 };
enum class Encoding : uint8_t { plain = 0, run_length = 3, dictionary = 8 };

// How far down its path a value is present, and at which of the lists on that path it starts a new element.
struct Levels {
  uint16_t definition = 0;
  uint16_t repetition = 0;
};

// What the footer says of a column's part of a row group.
struct ChunkSummary {
  uint64_t values = 0;  // With the NULLs.
  uint64_t nulls = 0;
  uint64_t dictionary_size = 0;  // Of its page, which comes first; 0 if there is none.
  uint64_t size = 0;
  uint64_t plain_size = 0;
  std::optional<std::string> least;
  std::string greatest;
};

// Writes one column of one row group, as pages. Values go into a dictionary until that grows too large.
class ColumnWriter {
 public:
  ColumnWriter(Physical physical, Levels deepest, Compression compression);
  // Takes over the memory of one that has finished, which saves the kernel handing it out again.
  void recycle(ColumnWriter& finished);

  void add_null(Levels levels) {
    add_levels(levels);
    ++summary_.nulls;
  }
  // The bits of a boolean, integer or float, in the low bytes.
  [[gnu::always_inline]] void add_number(uint64_t bits, uint16_t repetition) {
    add_levels({deepest_.definition, repetition});
    if (!uses_dictionary_) return put_number(bits, plain_);
    add_index(bits, [](size_t /*index*/) { return true; }, [&] { put_number(bits, dictionary_); });
  }
  // They are padded.
  [[gnu::always_inline]] void add_bytes(std::string_view bytes, uint16_t repetition) {
    add_levels({deepest_.definition, repetition});
    if (!uses_dictionary_) return add_plain_bytes(bytes);
    const auto add = [&] { put_bytes(bytes, dictionary_); };
    if (bytes.size() >= sizeof(uint64_t)) {
      return add_index(
          long_key(bytes), [&] [[gnu::always_inline]] (size_t index) { return same_bytes(entry(index), bytes); }, add);
    }
    // Up to seven bytes and their count are their own key.
    const uint64_t key = (load<uint64_t>(bytes.data()) & ~(UINT64_MAX << 8 * bytes.size())) | bytes.size() << 56;
    add_index(key, [](size_t /*index*/) { return true; }, add);
  }

  // Appends the pages.
  ChunkSummary finish(Buffer& out);

 private:
  static constexpr size_t page_values = 20'000;
  static constexpr size_t page_bytes = size_t{256} << 10;
  static constexpr size_t max_entries = size_t{16} << 10;
  static constexpr size_t max_dictionary_bytes = size_t{256} << 10;
  static constexpr uint16_t vacant = UINT16_MAX;

  // Pages end only between rows.
  [[gnu::always_inline]] void add_levels(Levels levels) {
    if (page_count_ >= page_limit_ && levels.repetition == 0) [[unlikely]]
      end_page();
    if (levels.definition != deepest_.definition || keeps_levels_) keep_levels(levels);
    ++page_count_;
  }
  void keep_levels(Levels levels);

  static uint64_t mix(uint64_t a, uint64_t b) {
    const __uint128_t product = __uint128_t{a ^ 0x9E3779B97F4A7C15} * (b ^ 0xD6E8FEB86659FD93);
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
  }
  size_t home_of(uint64_t key) const { return mix(key, 0) & slot_mask_; }

  template <class Same, class Add>
  [[gnu::always_inline]] void add_index(uint64_t key, Same same, Add add) {
    size_t at = home_of(key);
    for (uint16_t index = 0; (index = slots_[at]) != vacant; at = (at + 1) & slot_mask_) {
      if (keys_[index] == key && same(index)) [[likely]]
        return indices_.push_back(index);
    }
    add();
    note_entry(at, key);
  }

  // Of eight bytes or more. No shorter text has such a key.
  [[gnu::always_inline]] static uint64_t long_key(std::string_view bytes) {
    const char* last = bytes.data() + bytes.size() - sizeof(uint64_t);
    uint64_t key = mix(load<uint64_t>(bytes.data()), load<uint64_t>(last) + bytes.size());
    for (const char* at = bytes.data() + sizeof key; at < last; at += sizeof key) key = mix(key, load<uint64_t>(at));
    return key | uint64_t{1} << 63;
  }
  [[gnu::always_inline]] static bool same_bytes(std::string_view a, std::string_view b) {
    if (a.size() != b.size() || a.size() > 2 * ByteBlock::size) return a == b;
    const auto same_at = [&](size_t at) { return ByteBlock(a.data() + at).same_as(ByteBlock(b.data() + at)) << at; };
    return static_cast<size_t>(std::countr_one(same_at(0) | same_at(ByteBlock::size))) >= a.size();
  }
  // In its plain form, and without the size that starts that of text.
  std::string_view plain_entry(size_t index) const {
    return {dictionary_.data() + entry_starts_[index], dictionary_.data() + entry_starts_[index + 1]};
  }
  std::string_view entry(size_t index) const {
    std::string_view bytes = plain_entry(index);
    bytes.remove_prefix(physical_ == Physical::bytes ? sizeof(uint32_t) : 0);
    return bytes;
  }
  void add_plain_bytes(std::string_view bytes);
  // These two also keep the least and the greatest.
  void put_number(uint64_t bits, Buffer& out);
  void put_bytes(std::string_view bytes, Buffer& out);
  void note_entry(size_t slot, uint64_t key);
  void end_page();
  void put_values(Buffer& body);
  void put_page(std::string_view body, std::optional<Encoding> data_encoding, size_t count, Buffer& out);
  void summarise_range();

  Physical physical_;
  Levels deepest_;
  Compression compression_;
  ChunkSummary summary_;
  Buffer pages_;

  // The page that is filling.
  size_t page_count_ = 0;
  size_t page_limit_ = page_values;
  bool keeps_levels_;  // Those of a flat column are kept only from a page's first NULL on.
  std::vector<uint16_t> definitions_;
  std::vector<uint16_t> repetitions_;
  std::vector<uint16_t> indices_;
  Buffer plain_;

  bool uses_dictionary_;
  bool any_dictionary_page_ = false;
  size_t slot_mask_ = 63;
  std::vector<uint16_t> slots_;  // A hash table of indices,
  std::vector<uint64_t> keys_;   // and the key of each.
  Buffer dictionary_;
  std::vector<uint32_t> entry_starts_ = {0};

  // Numbers are mapped to integers of the same order; of bytes, these are the first eight.
  int64_t least_ = INT64_MAX;
  int64_t greatest_ = INT64_MIN;
  std::optional<std::string> least_bytes_;
  std::string greatest_bytes_;
};

}  // namespace penstock::parquet
