#include "runtime/sort/sort_block.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/error.h"

namespace penstock {
namespace {

using Entries = std::span<SortEntry>;

constexpr size_t least_for_a_thread = 1 << 16;

void sort_entries(Entries entries) {
  const auto before = [](const SortEntry& a, const SortEntry& b) {
    return std::tie(a.high, a.low) < std::tie(b.high, b.low);
  };
  if (std::ranges::is_sorted(entries, before)) return;
  hwy::VQSort(reinterpret_cast<hwy::uint128_t*>(entries.data()), entries.size(), hwy::SortAscending());
}

// Orders the stretches of sorted entries that have equal prefixes by their keys from `depth` bytes into the rest.
void break_ties(Entries entries, const char* rows, size_t depth) {
  constexpr size_t few = 16;
  constexpr size_t deepest = 16 * SortEntry::prefix_size;
  const auto rest = [&](const SortEntry& entry) {
    const std::string_view all = SortRow(rows + entry.offset()).key_rest();
    return all.substr(std::min(depth, all.size()));
  };
  for (size_t start = 0, end = 1; start < entries.size(); start = end++) {
    const SortEntry first = entries[start];
    while (end < entries.size() && entries[end].prefix() == first.prefix()) ++end;
    const Entries tied = entries.subspan(start, end - start);
    if (tied.size() == 1 || rest(first).empty()) continue;
    if (tied.size() <= few || depth >= deepest) {
      std::ranges::sort(tied, {}, [&](const SortEntry& entry) { return std::pair(rest(entry), entry.offset()); });
      continue;
    }
    for (size_t i = 0; i < tied.size(); ++i) {
      __builtin_prefetch(rows + tied[std::min(i + few, tied.size() - 1)].offset());
      tied[i] = SortEntry::of(rest(tied[i]), tied[i].offset());
    }
    sort_entries(tied);
    break_ties(tied, rows, depth + SortEntry::prefix_size);
    for (SortEntry& entry : tied) entry = {(first.low & ~SortEntry::offset_mask) | entry.offset(), first.high};
  }
}

// Moves about `share` of the entries, those with the lowest prefixes, to the front, and returns their count.
size_t split_by_prefix(Entries entries, double share) {
  std::array<__uint128_t, 511> sample{};
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = entries[i * (entries.size() / sample.size())].prefix();
  std::ranges::sort(sample);
  const __uint128_t pivot = sample[static_cast<size_t>(share * static_cast<double>(sample.size()))];
  size_t low = 0;
  for (SortEntry& entry : entries) {  // With no branch, which random keys would mispredict.
    const bool below = entry.prefix() < pivot;
    std::swap(entry, entries[low]);
    low += below ? 1 : 0;
  }
  return low;
}

// `rows` is null if no key goes beyond its prefix.
void sort_in_parallel(Entries entries, const char* rows, unsigned threads) {
  if (threads < 2 || entries.size() < 2 * least_for_a_thread) {
    sort_entries(entries);
    if (rows != nullptr) break_ties(entries, rows, 0);
    return;
  }
  const unsigned helpers = threads / 2;
  const size_t low = split_by_prefix(entries, static_cast<double>(helpers) / threads);
  const std::jthread helper(sort_in_parallel, entries.first(low), rows, helpers);
  sort_in_parallel(entries.subspan(low), rows, threads - helpers);
}

}  // namespace

void SortBlock::append(const SortBlock& other, size_t count) {
  const std::span<const SortEntry> added = other.entries();
  char* out = entries_.room(count * sizeof(SortEntry));
  for (const SortEntry& entry : added.first(count)) out = store(out, SortEntry{entry.low + rows_.size(), entry.high});
  entries_.commit(out);
  rows_.append(other.rows_.view().substr(0, count < added.size() ? added[count].offset() : other.rows_.size()));
  has_long_keys_ |= other.has_long_keys_;
}

void SortBlock::sort(unsigned threads) {
  const Entries all(reinterpret_cast<SortEntry*>(entries_.data()), entries().size());
  if (!has_long_keys_ && std::ranges::is_sorted(all, {}, &SortEntry::prefix)) return;
  sort_in_parallel(all, has_long_keys_ ? rows_.data() : nullptr, threads);
}

void SortBlock::refuse_huge_row() { throw Error::failure("A row has grown past 4 GiB"); }

}  // namespace penstock
