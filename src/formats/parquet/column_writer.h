#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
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

  void add_null(Levels levels) {
    add_levels(levels);
    ++summary_.nulls;
  }
  // The bits of a boolean, integer or float, in the low bytes.
  void add_number(uint64_t bits, uint16_t repetition) {
    add_levels({deepest_.definition, repetition});
    if (!uses_dictionary_) return add_plain_number(bits);
    add_index(bits, [](const Slot&) { return true; }, [&] { add_new_number(bits); });
  }
  // They are padded.
  void add_bytes(std::string_view bytes, uint16_t repetition) {
    add_levels({deepest_.definition, repetition});
    if (!uses_dictionary_) return add_plain_bytes(bytes);
    // Up to seven bytes and their count are their own key.
    const bool is_short = bytes.size() < sizeof(uint64_t);
    const uint64_t key = is_short
                             ? (load<uint64_t>(bytes.data()) & ~(UINT64_MAX << 8 * bytes.size())) | bytes.size() << 56
                             : long_key(bytes);
    add_index(
        key, [&](const Slot& slot) { return is_short || entry(slot.index) == bytes; }, [&] { add_new_bytes(bytes); });
  }

  // Appends the pages.
  ChunkSummary finish(Buffer& out);

 private:
  static constexpr size_t page_values = 20'000;
  static constexpr size_t page_bytes = size_t{256} << 10;
  static constexpr size_t max_entries = size_t{16} << 10;
  static constexpr size_t max_dictionary_bytes = size_t{256} << 10;
  static constexpr uint32_t vacant = UINT32_MAX;

  struct Slot {
    uint64_t key = 0;
    uint32_t index = vacant;
  };

  // Pages end only between rows.
  [[gnu::always_inline]] void add_levels(Levels levels) {
    if ((page_count_ >= page_values || page_is_due_) && levels.repetition == 0) [[unlikely]]
      end_page();
    // Definition levels are kept only from a page's first NULL on.
    if (levels.definition != deepest_.definition || !definitions_.empty()) {
      if (definitions_.empty()) definitions_.assign(page_count_, deepest_.definition);
      definitions_.push_back(levels.definition);
    }
    if (deepest_.repetition > 0) repetitions_.push_back(levels.repetition);
    ++page_count_;
  }

  size_t home_of(uint64_t key) const { return (key ^ key >> 29) * 0x9E3779B97F4A7C15 >> slot_shift_; }

  template <class Same, class Add>
  [[gnu::always_inline]] void add_index(uint64_t key, Same same, Add add) {
    size_t at = home_of(key);
    for (; slots_[at].index != vacant; at = (at + 1) & (SIZE_MAX >> slot_shift_)) {
      if (slots_[at].key == key && same(slots_[at])) [[likely]]
        return indices_.push_back(slots_[at].index);
    }
    add();
    note_entry(at, key);
  }

  static uint64_t long_key(std::string_view bytes);
  // In its plain form, and without the size that starts that of text.
  std::string_view plain_entry(size_t index) const {
    return {dictionary_.data() + entry_starts_[index], dictionary_.data() + entry_starts_[index + 1]};
  }
  std::string_view entry(size_t index) const {
    std::string_view bytes = plain_entry(index);
    bytes.remove_prefix(physical_ == Physical::bytes ? sizeof(uint32_t) : 0);
    return bytes;
  }
  void add_new_number(uint64_t bits) { put_number(bits, dictionary_); }
  void add_new_bytes(std::string_view bytes) { put_bytes(bytes, dictionary_); }
  void add_plain_number(uint64_t bits);
  void add_plain_bytes(std::string_view bytes);
  // These two also keep the least and the greatest.
  void put_number(uint64_t bits, Buffer& out);
  void put_bytes(std::string_view bytes, Buffer& out);
  void note_entry(size_t slot, uint64_t key);
  void end_page();
  void put_values();
  void put_page(std::string_view body, std::optional<Encoding> data_encoding, size_t count, Buffer& out);
  void summarise_range();

  Physical physical_;
  Levels deepest_;
  Compression compression_;
  ChunkSummary summary_;
  Buffer pages_;

  // The page that is filling.
  size_t page_count_ = 0;
  bool page_is_due_ = false;
  std::vector<uint16_t> definitions_;
  std::vector<uint16_t> repetitions_;
  std::vector<uint32_t> indices_;
  Buffer plain_;
  Buffer body_;
  Buffer compressed_;

  bool uses_dictionary_;
  bool any_dictionary_page_ = false;
  int slot_shift_ = 64 - 4;
  std::vector<Slot> slots_;
  Buffer dictionary_;
  std::vector<size_t> entry_starts_ = {0};

  // Numbers are mapped to integers of the same order; of bytes, these are the first eight.
  int64_t least_ = INT64_MAX;
  int64_t greatest_ = INT64_MIN;
  std::optional<std::string> least_bytes_;
  std::string greatest_bytes_;
};

}  // namespace penstock::parquet
