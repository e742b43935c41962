#include "operators/joins/row_log.h"

#include <cstring>

namespace penstock {

void RowLog::drop_before(uint64_t serial) {
  items_.drop_before(serial);
  const size_t dead = dead_bytes();
  if (dead <= bytes_.size() / 2) return;
  const std::string_view live = bytes_.view().substr(dead);
  constexpr size_t kept_when_idle = size_t{1} << 20;
  if (dead > kept_when_idle) {
    bytes_ = Buffer(live);
  } else {
    std::memcpy(bytes_.data(), live.data(), live.size());
    bytes_.resize(live.size());
  }
  dropped_ += dead;
}

void RowLog::save(Buffer& state) const {
  const size_t dead = dead_bytes();
  state.put(dropped_ + dead);
  state.put(items_.size());
  for (const Item& item : items_) state.put(item);
  state.put(bytes_.size() - dead);
  state.append(bytes_.view().substr(dead));
}

void RowLog::restore(Unpacker& state) {
  dropped_ = state.get<uint64_t>();
  for (auto count = state.get<size_t>(); count > 0; --count) items_.push(state.get<Item>());
  const auto size = state.get<size_t>();
  for (const char* end = state.position() + size; state.position() < end;) pack(bytes_, state.value());
}

void AgeIndex::forget_dropped() {
  links_.drop_before(log_.first());
  constexpr size_t kept_buckets = 16384;
  if (heads_.size() > kept_buckets && heads_.size() / 64 > links_.size()) rebuild();
}

void AgeIndex::rebuild() {
  const size_t count = std::bit_ceil(std::max(fewest_buckets, links_.size() * buckets_per_row * 2));
  heads_ = std::vector<uint64_t>(count);
  shift_ = std::countl_zero(count - 1);
  for (uint64_t serial = links_.first(); serial < links_.next(); ++serial) links_[serial] = link(serial);
}

}  // namespace penstock
