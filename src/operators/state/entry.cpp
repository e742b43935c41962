#include "operators/state/entry.h"

#include <bit>

namespace penstock {

EntryPool::SizeClass EntryPool::size_class(size_t key_size) const {
  // Short keys fit exactly; longer ones get the next power of two.
  constexpr size_t largest_exact = 128;
  const bool exact = key_size <= largest_exact;
  const size_t room = exact ? Entry::aligned(key_size) : std::bit_ceil(key_size);
  const size_t index =
      exact ? room / Entry::alignment : largest_exact / Entry::alignment + std::countr_zero(room / largest_exact);
  return {index, sizeof(Entry) + room + payload_size_};
}

Entry* EntryPool::make(Key key, int64_t tag) {
  const auto [index, size] = size_class(key.bytes.size());
  void* memory = free_[index];
  if (memory != nullptr) {
    free_[index] = free_[index]->newer;
  } else {
    memory = arena_.allocate(size);
    reserved_ += size;
  }
  in_use_ += size;
  auto* entry = new (memory) Entry{.tag = tag, .hash = key.hash, .key_size = static_cast<uint32_t>(key.bytes.size())};
  key.bytes.copy(reinterpret_cast<char*>(entry + 1), key.bytes.size());
  return entry;
}

void EntryPool::release(Entry* entry) {
  const auto [index, size] = size_class(entry->key_size);
  entry->newer = free_[index];
  free_[index] = entry;
  in_use_ -= size;

  constexpr size_t kept_when_idle = size_t{256} << 10;
  if (in_use_ == 0 && reserved_ > kept_when_idle) *this = EntryPool(payload_size_);
}

}  // namespace penstock
