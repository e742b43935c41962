#include "operators/state/key_table.h"

#include <absl/hash/hash.h>

#include <utility>

#include "data/compare.h"

namespace penstock {
namespace {

constexpr size_t cached_slots = 8192;

inline uint32_t hash_blocks(std::string_view bytes) {
  uint64_t hash = 0;
  for (size_t i = 0; i < bytes.size(); i += key_block_size) {
    hash = absl::HashOf(hash ^ load<uint64_t>(bytes.data() + i), load<uint64_t>(bytes.data() + i + 8));
  }
  return static_cast<uint32_t>(hash);
}

}  // namespace

std::span<const Key> KeyEncoder::encode(const Batch& batch) {
  columns_.clear();
  for (const size_t index : indexes_) columns_.push_back(batch.columns[index]);
  if (keys_.size() < batch.rows.size()) keys_.resize(batch.rows.size());
  const std::span<Key> keys(keys_.data(), batch.rows.size());
  const std::span<const Column> columns = columns_;

  // All keys are written before any is read: reading bytes just written, in other widths, would stall the processor.
  bytes_.resize(0);
  Key* key = keys.data();
  for (const Row row : batch.rows) {
    const size_t start = bytes_.size();
    for (const Column column : columns) {
      const Value value = column[row];
      if (value.is_textual()) {
        pack(bytes_, Value::text(value.bytes()));
      } else if (value.type() == Type::integer) {
        pack(bytes_, value);
      } else {
        append_group_key(bytes_, value);
      }
    }
    std::memset(bytes_.room(key_block_size), 0, key_block_size);
    bytes_.commit(bytes_.data() + ((bytes_.size() + key_block_size - 1) & ~(key_block_size - 1)));
    (key++)->hash = static_cast<uint32_t>(bytes_.size() - start);  // The size, until the bytes have stopped moving.
  }

  const char* next = bytes_.data();
  for (Key& each : keys) {
    const std::string_view written(next, each.hash);
    each.bytes = written;
    each.hash = hash_blocks(written);
    next += written.size();
  }
  return keys;
}

Key restore_key(Unpacker& state) {
  const std::string_view bytes = state.bytes();
  return {bytes, hash_blocks(bytes)};
}

void KeyTable::insert(Entry* entry) {
  // While the slots fit in the cache, what a lookup costs is the branch that a collision mispredicts.
  if (++size_ > slots_.size() / (slots_.size() < cached_slots ? 16 : 2)) resize(slots_.size() * 2);
  place({entry, mix(entry->hash, entry->tag)});
}

void KeyTable::erase(const Entry* entry) {
  size_t hole = mix(entry->hash, entry->tag) & mask_;
  while (slots_[hole].entry != entry) hole = (hole + 1) & mask_;
  // Later slots move up into the hole unless that would put them before their home, so no tombstones are needed.
  for (size_t i = (hole + 1) & mask_; slots_[i].entry != nullptr; i = (i + 1) & mask_) {
    if (((i - slots_[i].hash) & mask_) < ((i - hole) & mask_)) continue;
    slots_[hole] = slots_[i];
    hole = i;
  }
  slots_[hole] = {};

  if (--size_ < slots_.size() / 256 && slots_.size() > cached_slots) resize(slots_.size() / 16);
}

void KeyTable::place(Slot slot) {
  size_t i = slot.hash & mask_;
  while (slots_[i].entry != nullptr) i = (i + 1) & mask_;
  slots_[i] = slot;
}

void KeyTable::resize(size_t count) {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(count));
  mask_ = count - 1;
  for (const Slot slot : old) {
    if (slot.entry != nullptr) place(slot);
  }
}

}  // namespace penstock
