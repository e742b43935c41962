#include "data/compare.h"

#include <gtest/gtest.h>

#include "base/arena.h"

namespace penstock {
namespace {

class Comparing : public testing::Test {
 protected:
  Value of(Type type, std::string_view bytes) { return Value::of_bytes(type, arena_.copy(bytes)); }
  Value cell(std::string_view bytes) { return of(Type::cell, bytes); }
  Value text(std::string_view bytes) { return of(Type::text, bytes); }

  // Values within a step sort alike.
  std::vector<std::vector<Value>> ascending() {
    return {{Value(), Value::absent()},
            {Value::real(-1e300)},
            {cell("-9223372036854775810")},
            {cell("-9223372036854775809")},
            {Value::integer(INT64_MIN), Value::real(-0x1p63)},
            {Value::real(-1.5), cell("-1.50"), of(Type::numeral, "-15e-1")},
            {Value::integer(0), Value::real(-0.0), cell("000")},
            {cell("9")},
            {Value::integer(10), cell("10"), cell("1e1")},
            {Value::integer(9007199254740992), Value::real(0x1p53)},
            {Value::integer(9007199254740993), cell("9007199254740993")},
            {Value::integer(INT64_MAX)},
            {Value::real(0x1p63), cell("9223372036854775808")},
            {cell("99999999999999999999"), of(Type::numeral, "99999999999999999999")},
            {Value::real(1e20)},
            {cell("100000000000000000001")},
            {Value::time(unix_epoch), cell("1970-01-01"), cell("1970-01-01 01:00+01:00")},
            {text("")},
            {text("10")},
            {text("9")},
            {text("a"), cell("a")},
            {text(std::string_view("a\0", 2))},
            {text("a\1")},
            {text("a\2")},
            {text("é")}};
  }

 private:
  Arena arena_;
};

std::string sort_key(Value value, bool descending) {
  Buffer key;
  append_sort_key(key, value, descending);
  return std::string(key.view());
}

TEST_F(Comparing, SortKeysOrderAsValuesDo) {
  std::vector<std::pair<size_t, Value>> ranked;
  const auto steps = ascending();
  for (size_t rank = 0; rank < steps.size(); ++rank) {
    for (const Value value : steps[rank]) ranked.emplace_back(rank, value);
  }
  for (const auto& [i, a] : ranked) {
    for (const auto& [j, b] : ranked) {
      SCOPED_TRACE(testing::Message() << i << " against " << j);
      EXPECT_EQ(sort_order(a, b), i <=> j);
      EXPECT_EQ(sort_key(a, false) <=> sort_key(b, false), i <=> j);
      EXPECT_EQ(sort_key(a, true) <=> sort_key(b, true), j <=> i);
      if (!a.is_null() && !b.is_null() && equal(a, b)) {
        EXPECT_EQ(equality_hash(a), equality_hash(b));
      }
    }
  }
}

TEST_F(Comparing, CellsAreEqualByTextButOrderedByValue) {
  EXPECT_FALSE(equal(cell("007"), cell("7")));
  EXPECT_TRUE(equal(cell("007"), Value::integer(7)));
  EXPECT_TRUE(compare(cell("9"), cell("10")) < 0);
  EXPECT_TRUE(compare(text("9"), text("10")) > 0);
  EXPECT_EQ(compare(cell("n/a"), Value::integer(7)), std::partial_ordering::unordered);
}

}  // namespace
}  // namespace penstock
