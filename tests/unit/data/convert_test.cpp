#include "data/convert.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <cstdlib>
#include <random>

namespace penstock {
namespace {

std::string formatted(Value value) {
  std::array<char, max_scalar_size> text{};
  return {text.data(), format_scalar(text.data(), value)};
}

TEST(ParseNumber, ReadsIntegersExactly) {
  EXPECT_EQ(parse_number("9007199254740993").as_integer(), 9007199254740993);
  EXPECT_EQ(parse_number("-9223372036854775808").as_integer(), INT64_MIN);
  EXPECT_EQ(parse_number(" +007 ").as_integer(), 7);
}

TEST(ParseNumber, RefusesWhatIsNoFiniteNumber) {
  for (const char* text : {"", "-", ".", "1.2.3", "NaN", "inf", "1e999", "7.0L", "+-1", "0x10", "1,5"}) {
    EXPECT_TRUE(parse_number(text).is_null()) << text;
  }
}

TEST(ParseNumber, ReadsShortCellsAsItDoesAnyText) {
  std::mt19937 random(1);
  for (int i = 0; i < 50'000; ++i) {
    Buffer text;
    for (size_t length = random() % 10; length > 0; --length)
      text.put("0123456789012345678..-e/:\xC3\xFF"[random() % 27]);
    const Value expected = parse_number(text.view());
    const Value number = to_number(Value::of_bytes(Type::cell, text.view()));
    ASSERT_EQ(number.is_error() ? "" : formatted(number), expected.is_null() ? "" : formatted(expected)) << text.view();
  }
}

TEST(Integers, AreWrittenAsTheLibraryDoes) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 50'000; ++i) {
    const int64_t number = static_cast<int64_t>(random()) >> random() % 64;
    ASSERT_EQ(formatted(Value::integer(number)), std::to_string(number));
  }
}

TEST(Reals, AreReadAndWrittenAsTheLibrariesDo) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20'000; ++i) {
    const std::string text = fmt::format("{}{}.{:0{}}", i % 2 == 0 ? "-" : "", 1 + (random() >> (14 + random() % 50)),
                                         random() % 1000, 1 + random() % 7);
    const Value value = parse_number(text);
    ASSERT_EQ(value.as_real(), std::strtod(text.c_str(), nullptr)) << text;
    const std::string shortest = fmt::format("{}", value.as_real());
    ASSERT_EQ(formatted(value), shortest.contains('.') ? shortest : shortest + ".0");
  }
}

}  // namespace
}  // namespace penstock
