#include "runtime/sort/sorter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace penstock {
namespace {

struct Case {
  size_t rows;
  size_t memory;
  size_t shared_start;  // Bytes that all keys have in common after their first.
  unsigned threads;
};

class Sorting : public testing::TestWithParam<Case> {};

std::vector<std::string> read_all(SortedCursor cursor) {
  std::vector<std::string> payloads;
  for (SortedRows rows; cursor.take(100, rows);) {
    for (const std::string_view payload : rows.payloads()) payloads.emplace_back(payload);
  }
  return payloads;
}

TEST_P(Sorting, AgreesWithAStableSort) {
  const auto [count, memory, shared_start, threads] = GetParam();
  SortSpace space{local_file_system(), testing::TempDir(), memory, threads};
  Sorter sorter(space);
  std::mt19937 random(count);
  std::vector<std::pair<std::string, std::string>> model;
  SortBlock block;
  for (size_t i = 0; i < count; ++i) {
    std::string key(1, static_cast<char>(random() % 3 * 127));
    key.append(shared_start, 'k');
    for (size_t length = random() % 5; length > 0; --length) key += "ab\xFF"[random() % 3];
    key += '\0';
    const auto& row = model.emplace_back(key, std::to_string(i) + std::string(i % 997 == 0 ? 70'000 : 0, '.'));
    block.begin_row(Buffer(key).view());
    block.payload().append(row.second);
    block.end_row();
    if (random() % 50 == 0 || i + 1 == count) sorter.add(block);
  }
  sorter.finish();

  std::ranges::stable_sort(model, {}, [](const auto& row) { return std::string_view(row.first); });
  std::vector<std::string> all;
  std::vector<std::string> last_group;
  for (const auto& [key, payload] : model) {
    all.push_back(payload);
    if (key[0] == '\xFE') last_group.push_back(payload);
  }
  EXPECT_TRUE(read_all(sorter.cursor()) == all);
  EXPECT_TRUE(read_all(sorter.cursor(0xFE)) == last_group);
  EXPECT_TRUE(sorter.cursor(0xFF).done());
  EXPECT_EQ(space.spilled > 0, count > 0 && memory < SIZE_MAX);
}

INSTANTIATE_TEST_SUITE_P(InMemoryAndSpilled, Sorting,
                         testing::Values(Case{0, SIZE_MAX, 0, 1}, Case{1, SIZE_MAX, 0, 1}, Case{3000, SIZE_MAX, 8, 1},
                                         Case{3000, SIZE_MAX, 300, 1}, Case{140'000, SIZE_MAX, 8, 3},
                                         Case{5000, 20'000, 0, 2}, Case{5000, 100'000, 30, 2}, Case{500, 1, 9, 1}));

}  // namespace
}  // namespace penstock
