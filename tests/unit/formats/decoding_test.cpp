#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

#include "formats/csv/table_start.h"
#include "formats/decode_all.h"

namespace penstock {

// NOLINTNEXTLINE(readability-identifier-naming, misc-use-internal-linkage): GoogleTest looks for it.
void PrintTo(const Decoded& decoded, std::ostream* out) {
  *out << "rows " << testing::PrintToString(decoded.rows) << ", rejects " << testing::PrintToString(decoded.rejects);
}

namespace {

using Texts = std::vector<std::string>;

std::string random_text(std::mt19937& random, std::string_view alphabet, size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

std::string json_of(const std::string& text) {
  Buffer json;
  append_json(json, Value::text(Buffer(text).view()));
  return std::string(json.view());
}

// Enough rows to pass the sample that the header is found in, since cuts fall only after that.
std::string long_csv_start() {
  std::string csv = "a,b\r\n";
  while (csv.size() < table_start_sample) csv += std::string(500, 'x') + ",y\n";
  return csv;
}

std::string damaged(std::string text, std::mt19937& random, std::string_view alphabet) {
  for (size_t edits = 1 + random() % 3; edits > 0; --edits) {
    text.replace(random() % text.size(), random() % 3, random_text(random, alphabet, 2));
  }
  return text;
}

TEST(CsvDecoding, GivesBackAnyQuotedTextWhereverChunksEnd) {
  std::mt19937 random(1);
  std::string csv = long_csv_start();
  Texts expected = decode_all("csv", csv, SIZE_MAX).fields;
  for (int row = 0; row < 2000; ++row) {
    const std::string text = random_text(random, "ab,\"\r\n ", row % 10 == 0 ? 200 : 8);
    csv += fmt::format("{},\"", row);
    for (const char c : text) csv.append(c == '"' ? 2 : 1, c);
    csv += row % 2 == 0 ? "\"\n" : "\"\r\n";
    expected.push_back(fmt::format("\"{}\" {} ", row, json_of(text)));
  }
  for (const size_t chunk_size : {size_t{1}, size_t{7}, size_t{64}, size_t{1000}, SIZE_MAX}) {
    EXPECT_EQ(decode_all("csv", csv, chunk_size).fields, expected) << chunk_size;
  }
}

TEST(CsvDecoding, DamageHasOneOutcomeWhereverChunksEnd) {
  std::mt19937 random(2);
  const std::string start = long_csv_start();
  for (int round = 0; round < 150; ++round) {
    const std::string tail = random_text(random, "aaab,,\"\"\r\n\n", 200);
    ASSERT_EQ(decode_all("csv", start + tail, 1 + random() % 90), decode_all("csv", start + tail, SIZE_MAX)) << tail;
  }
}

TEST(CsvDecoding, ABadQuoteSpoilsOnlyItsOwnLine) {
  const Decoded decoded = decode_all("csv", "a,b\n1,\"open\n2,15\" screen\n3,\"x\"y\n4,\"\"\n5,\n", SIZE_MAX);
  EXPECT_EQ(decoded.fields, (Texts{R"("2" "15\" screen" )", R"("4" "" )", R"("5" null )"}));
  EXPECT_EQ(decoded.rejects, (Texts{"1,\"open", "3,\"x\"y"}));
}

constexpr std::string_view json_lines = R"({"a":1,"b":"x"}
{"a":-2.50,"c":[{"a":9},{"a":8}],"b":"\u00e9\n"}
{"B":null,"A":{"k":[true,false]}}
{}
)";
constexpr std::string_view json_array =
    R"([{"a":1,"b":"x"},{"a":-2.50,"c":[{"a":9},{"a":8}],"b":"\u00e9\n"},{"B":null,"A":{"k":[true,false]}},{},])";
constexpr std::string_view json_pretty = R"([
  {
    "a": 1,
    "b": "x"
  },
  {
    "a": -2.50,
    "c": [
      {"a": 9},
      {"a": 8}
    ],
    "b": "\u00e9\n"
  },
  {
    "B": null,
    "A": {"k": [true, false]}
  },
  {}
]
)";

TEST(JsonDecoding, EveryStyleGivesTheSameFieldsWhereverChunksEnd) {
  const Texts expected = {R"(1 "x" )", R"(-2.50 "é\n" )", R"({"k":[true,false]} null )", "null null "};
  for (const std::string_view file : {json_lines, json_array, json_pretty}) {
    for (size_t chunk_size = 1; chunk_size <= file.size(); ++chunk_size) {
      const Decoded decoded = decode_all("json", file, chunk_size);
      ASSERT_EQ(decoded.fields, expected) << chunk_size << file;
      ASSERT_EQ(decoded.rejects, Texts());
    }
  }
}

TEST(JsonDecoding, DamageHasOneOutcomeWhereverChunksEnd) {
  std::mt19937 random(3);
  for (int round = 0; round < 3000; ++round) {
    const std::string file =
        damaged(std::string(std::array{json_lines, json_array, json_pretty}[round % 3]), random, "{}[]\",:\n\\ 1t");
    const size_t chunk_size = 1 + random() % 60;
    ASSERT_EQ(decode_all("json", file, chunk_size), decode_all("json", file, SIZE_MAX)) << chunk_size << "\n" << file;
  }
}

TEST(JsonDecoding, ChecksTheStructureOfFieldsThatAreNotRead) {
  for (const char* bad : {R"({"z":01})", R"({"z":1.})", R"({"z":tru})", R"({"z":"\x"})", R"({"z":[1 2]})",
                          R"({"z":1,})", R"({"z" 1})", R"({"z":{"y"}})", R"({"z":1}})", R"({"z":1} x)", R"({"z":)",
                          R"({"z":"open)", "{\"z\":\"\t\"}", "{\"z\":\"\xC3\"}", "[1,2]", "7", R"({"a":1,"A":2})"}) {
    const Decoded decoded = decode_all("json", fmt::format("{{\"a\":1}}\n{}\n{{\"a\":2}}\n", bad), SIZE_MAX);
    EXPECT_EQ(decoded.rejects, Texts{bad});
    EXPECT_EQ(decoded.fields, (Texts{"1 null ", "2 null "})) << bad;
  }
}

TEST(JsonDecoding, ObjectsWithinABadRecordAreNotTakenForRows) {
  std::string file(json_pretty);
  file.replace(file.find("-2.50,"), 6, "-2.50");
  const Decoded decoded = decode_all("json", file, SIZE_MAX);
  EXPECT_EQ(decoded.fields, (Texts{R"(1 "x" )", R"({"k":[true,false]} null )", "null null "}));
  EXPECT_EQ(decoded.rejects.size(), 1);
}

TEST(JsonDecoding, KeepsUpWithKeysThatNeverRepeat) {
  std::string file;
  Texts expected;
  for (int row = 0; row < 12'000; ++row) {
    file += fmt::format("{{\"a key longer than the thirty-two bytes of a guess {0}\":0,\"a\":{0}}}\n", row);
    expected.push_back(fmt::format("{} null ", row));
  }
  EXPECT_EQ(decode_all("json", file, 100'000).fields, expected);
}

}  // namespace
}  // namespace penstock
