#include <gtest/gtest.h>

#include <string>

#include "data/compare.h"
#include "data/convert.h"
#include "data/json_text.h"
#include "data/packing.h"

// The types that come from typed files and Data Factory's expressions.
namespace penstock {
namespace {

class TypedValues : public testing::Test {
 protected:
  Value decimal(std::string_view text) { return Value::of_bytes(Type::decimal, arena_.copy(text)); }

  // After a trip through the packed encoding.
  static std::string json(Value value) {
    Buffer packed;
    Buffer text;
    pack(packed, value);
    append_json(text, Unpacker(packed.view()).value());
    return std::string(text.view());
  }

  static bool same_group(Value a, Value b) {
    Buffer left;
    Buffer right;
    append_group_key(left, a);
    append_group_key(right, b);
    return left.view() == right.view();
  }

  Arena arena_;
};

TEST_F(TypedValues, AreWrittenAsThemselves) {
  EXPECT_EQ(json(Value::real32(2999.99F * 2)), "5999.98");
  EXPECT_EQ(json(Value::real32(3)), "3.0");
  EXPECT_EQ(json(Value::date(*parse_time("2024-02-29T10:00:00Z"))), "\"2024-02-29\"");
  EXPECT_EQ(json(Value::of_bytes(Type::binary, arena_.copy("\xFF\xFE"))), "\"//4=\"");
  EXPECT_EQ(json(make_decimal(-50, 3, arena_)), "-0.050");
  EXPECT_EQ(json(make_decimal(1200, 0, arena_)), "1200");
}

TEST_F(TypedValues, EqualTheirPlainTwins) {
  const Time midnight = *parse_time("2024-02-29");
  for (const auto& [typed, plain] : {std::pair(decimal("2.00"), Value::integer(2)),
                                     {decimal("9007199254740993.0"), Value::integer(9007199254740993)},
                                     {decimal("1.50"), Value::real(1.5)},
                                     {Value::real32(1.5), Value::real(1.5)},
                                     {Value::date(midnight), Value::time(midnight)}}) {
    EXPECT_TRUE(equal(typed, plain)) << json(typed);
    EXPECT_TRUE(same_group(typed, plain)) << json(typed);
    EXPECT_TRUE(sort_order(typed, plain) == 0) << json(typed);
    EXPECT_EQ(equality_hash(typed), equality_hash(plain)) << json(typed);
  }
}

TEST_F(TypedValues, LongDecimalsStayExact) {
  const Value low = decimal("-1234567890123456789012.02");
  const Value high = decimal("-1234567890123456789012.010");
  EXPECT_TRUE(compare(low, high) < 0);
  EXPECT_FALSE(same_group(low, high));
  EXPECT_TRUE(same_group(high, decimal("-1234567890123456789012.01")));
  EXPECT_EQ(to_integer(decimal("9007199254740993.9")).as_integer(), 9007199254740993);
  const DecimalParts parts = *decimal_parts(high);
  EXPECT_EQ(make_decimal(parts.unscaled, parts.scale, arena_).bytes(), high.bytes());
  EXPECT_FALSE(decimal_parts(decimal(std::string(39, '9'))));
}

}  // namespace
}  // namespace penstock
