#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "data/batch.h"
#include "data/packing.h"
#include "operators/state/entry.h"

namespace penstock {

// A table's keys are padded with zeros to whole blocks, so that hashing and comparing them has no odd ends.
inline constexpr size_t key_block_size = 16;

// Turns some columns of each row into a key that is the same for the rows of one group.
class KeyEncoder {
 public:
  explicit KeyEncoder(std::span<const size_t> columns) : indexes_(columns) {}

  // One for each of the batch's selected rows, in order, valid until the next call.
  std::span<const Key> encode(const Batch& batch);

 private:
  std::span<const size_t> indexes_;
  std::vector<Column> columns_;
  Buffer bytes_;
  std::vector<Key> keys_;
};

inline void save_key(Key key, Buffer& state) { pack_bytes(state, key.bytes); }
// Hashes differ from run to run, so they are not saved.
Key restore_key(Unpacker& state);

// Finds entries, which it does not own, by key and tag. Open addressing; it shrinks as it empties.
class KeyTable {
 public:
  KeyTable() : slots_(fewest_slots) {}

  Entry* find(Key key, int64_t tag = 0) const {
    const uint32_t hash = mix(key.hash, tag);
    for (size_t i = hash & mask_; slots_[i].entry != nullptr; i = (i + 1) & mask_) {
      Entry* entry = slots_[i].entry;
      if (slots_[i].hash == hash && entry->tag == tag && same_blocks(entry->key().bytes, key.bytes)) return entry;
    }
    return nullptr;
  }
  // The table must have none of the same key and tag.
  void insert(Entry* entry);
  void erase(const Entry* entry);
  void clear() { *this = KeyTable(); }

 private:
  static constexpr size_t fewest_slots = 64;

  struct Slot {
    Entry* entry = nullptr;
    uint32_t hash = 0;
  };

  static uint32_t mix(uint32_t hash, int64_t tag) {
    const uint64_t spread = static_cast<uint64_t>(tag) * 0x9E3779B97F4A7C15;
    return static_cast<uint32_t>((spread ^ spread >> 32 ^ hash) * 0xD6E8FEB86659FD93 >> 32);
  }
  static bool same_blocks(std::string_view a, std::string_view b) {
    if (a.size() != b.size()) return false;
    for (size_t i = 0; i < a.size(); i += key_block_size) {
      if (std::memcmp(a.data() + i, b.data() + i, key_block_size) != 0) return false;
    }
    return true;
  }
  void place(Slot slot);
  void resize(size_t count);

  std::vector<Slot> slots_;
  size_t mask_ = fewest_slots - 1;
  size_t size_ = 0;
};

}  // namespace penstock
