#include "connectors/messages/message_input.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "data/json_text.h"
#include "formats/json/json.h"

namespace penstock {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr ColumnId field_a = 1;
constexpr ColumnId attribute = 2;

struct Seen {
  std::vector<std::string> rows;  // Whole, then the field `a`, then the attribute.
  std::vector<std::string> rejects;
  std::vector<std::string> reasons;
  std::vector<Position> positions;
  std::vector<Position> reject_positions;
  std::vector<Time> times;
  size_t empty_rows = 0;

  bool operator==(const Seen&) const = default;
};

class Rig final : public ReadOutput {
 public:
  explicit Rig(PayloadFormat format = {}, Attribute wanted = Attribute::offset, Limits limits = {})
      : scan_{.input = 2, .fields = {{field_a, {.name = "a"}}, {attribute, {.name = "x", .attribute = wanted}}}},
        input(std::move(format)) {
    input.open(scan_, {.fields = {scan_.fields[0]}, .plan_width = 3, .batch_size = 2048, .limits = limits},
               surroundings_);
    decoder = input.make_decoder();
  }

  void send(std::span<const Message> messages) { decoder->decode({"calls", 7, 1, 4095}, messages, *this); }
  void send_values(const std::vector<MaybeBytes>& values) {
    std::vector<Message> messages;
    messages.reserve(values.size());
    for (const MaybeBytes value : values) {
      messages.push_back({.value = value, .offset = next_offset, .time = static_cast<Time>(next_offset)});
      ++next_offset;
    }
    send(messages);
  }

  void start_partition(PartitionId partition) override { EXPECT_EQ(partition, 1U); }
  void emit(const Batch& batch) override {
    ++batches;
    for (const Row row : batch.rows) {
      Buffer text;
      encoder_->encode(batch, row, text);
      text.resize(text.size() - 1);
      for (const ColumnId column : {field_a, attribute}) {
        text.put(' ');
        append_json(text, batch.columns[column][row]);
      }
      seen.rows.emplace_back(text.view());
      seen.positions.push_back(batch.positions[row]);
      seen.times.push_back(batch.times[row]);
    }
  }
  void reject_record(Position position, std::string_view raw, std::string_view reason) override {
    seen.rejects.emplace_back(raw);
    seen.reasons.emplace_back(reason);
    seen.reject_positions.push_back(position);
  }
  void skip_empty_row() override { ++seen.empty_rows; }

 private:
  Scan scan_;
  Surroundings surroundings_{local_file_system(), system_clock()};
  std::unique_ptr<RowEncoder> encoder_ = json_output({})->make_row_encoder({{.column = 0}});

 public:
  MessageInput input;
  std::unique_ptr<MessageDecoder> decoder;
  Seen seen;
  size_t batches = 0;
  uint64_t next_offset = 0;
};

TEST(Messages, PackingKeepsNoneApartFromEmpty) {
  Buffer headers;
  append_header(headers, {"none", std::nullopt});
  append_header(headers, {"empty", ""});
  Buffer packed;
  append_message(packed, {.value = "", .headers = headers.view(), .time = 5});
  append_message(packed, {.key = "", .time = 6});
  EXPECT_EQ(packed.size(), 2 * message_overhead + headers.size());

  std::vector<Message> messages;
  for (const Message& message : messages_of(packed.view())) messages.push_back(message);
  ASSERT_EQ(messages.size(), 2U);
  EXPECT_TRUE(messages[0].value == "" && !messages[0].key && messages[0].time == 5);
  EXPECT_TRUE(!messages[1].value && messages[1].key == "" && messages[1].headers.empty());
  std::vector<MaybeBytes> values;
  for (const MessageHeader& header : headers_of(messages[0].headers)) values.push_back(header.value);
  EXPECT_THAT(values, ElementsAre(std::nullopt, ""));
  EXPECT_THROW(messages_of(packed.view().substr(0, message_overhead + 3)), Error);
}

TEST(Messages, JsonIsAnObjectAnArrayOrSeveral) {
  Rig rig;
  rig.send_values({R"({"a":1})", R"( [{"a":2}, {"a":3}] )", "{\"a\":4}\n{\"a\":5}", "[]", "", " ",
                   "\xEF\xBB\xBF{\n  \"a\": 6\n}\n"});
  EXPECT_THAT(rig.seen.rows, ElementsAre(R"({"a":1} 1 0)", R"({"a":2} 2 1)", R"({"a":3} 3 1)", R"({"a":4} 4 2)",
                                         R"({"a":5} 5 2)", R"({"a":6} 6 6)"));
  EXPECT_THAT(rig.seen.times, ElementsAre(0, 1, 1, 2, 2, 6));
  EXPECT_EQ(std::ranges::adjacent_find(rig.seen.positions, std::greater_equal()), rig.seen.positions.end());
  EXPECT_EQ(rig.seen.empty_rows, 3U);
  EXPECT_THAT(rig.seen.rejects, IsEmpty());
  EXPECT_EQ(rig.batches, 1U);
}

TEST(Messages, OneIsRejectedWholeUnlessItHasARow) {
  Rig rig;
  rig.send_values({R"({"a":)", "1}", "no\nnor\nthis", R"([{"a":1},7])", R"([{"a":2},{"a":3})", R"({"a":4})"});
  EXPECT_THAT(rig.seen.rows, ElementsAre(R"({"a":1} 1 3)", R"({"a":4} 4 5)"));
  EXPECT_THAT(rig.seen.rejects, ElementsAre(R"({"a":)", "1}", "no\nnor\nthis", "7", R"([{"a":2},{"a":3})"));
}

TEST(Messages, ManyBadRecordsInOneAreEachRejected) {
  std::string array = "[";
  for (int i = 0; i < 500; ++i) array += "7,";
  array += R"({"a":1}])";
  Rig rig;
  rig.send_values({"bad", array, "bad"});
  EXPECT_EQ(rig.seen.rows.size(), 1U);
  EXPECT_EQ(std::ranges::count(rig.seen.rejects, "7"), 500);
  EXPECT_EQ(rig.seen.rejects.size(), 502U);
}

TEST(Messages, ATombstoneIsCounted) {
  Rig rig;
  rig.send_values({R"({"a":1})", std::nullopt, R"({"a":2})"});
  rig.decoder.reset();
  EXPECT_EQ(rig.seen.rows.size(), 2U);
  EXPECT_THAT(rig.seen.rejects, IsEmpty());
  ASSERT_EQ(rig.input.warnings().size(), 1U);
  EXPECT_THAT(rig.input.warnings()[0].message, HasSubstr("1 tombstone"));
}

TEST(Messages, OneThatIsOrGrowsTooLargeIsRejected) {
  const std::string large = fmt::format(R"({{"a":"{}"}})", std::string(200, 'x'));
  const auto zipped = [](std::string_view text) {
    Buffer out;
    compress(Compression::gzip, text, out);
    return std::string(out.view());
  };
  Rig rig({.compression = Compression::gzip}, Attribute::offset, {.max_record_size = 100});
  rig.send_values({large, zipped(large), R"({"a":1})", zipped(R"({"a":2})")});
  EXPECT_THAT(rig.seen.rows, ElementsAre(R"({"a":2} 2 3)"));
  EXPECT_THAT(rig.seen.rejects, ElementsAre(large, zipped(large), R"({"a":1})"));
  EXPECT_THAT(rig.seen.reasons, ElementsAre(HasSubstr("is over"), HasSubstr("expands"), HasSubstr("as gzip")));
}

TEST(Messages, EachOfCsvHasItsOwnHeader) {
  Rig rig({.kind = PayloadKind::csv});
  rig.send_values({"a,b\r\n1,2\r\n3\r\n", "b;a\n4;5", "6,7", "a,b\n\"8,9", "a,A\n1,2", "a,b\n10,11"});
  EXPECT_THAT(rig.seen.rows,
              ElementsAre(R"({"a":"1","b":"2"} "1" 0)", R"({"b":"4","a":"5"} "5" 1)", R"({"a":"10","b":"11"} "10" 5)"));
  EXPECT_THAT(rig.seen.rejects, ElementsAre("3", "6,7", "a,b\n\"8,9", "a,A\n1,2"));
  EXPECT_THAT(rig.seen.reasons[1], HasSubstr("header: false"));
}

TEST(Messages, CsvWithNoHeaderHasDeclaredOrNumberedFields) {
  Rig declared({.kind = PayloadKind::csv, .delimiter = '|', .has_header = false, .columns = {"x\"y", "a"}});
  declared.send_values({"1|2", "3"});
  EXPECT_THAT(declared.seen.rows, ElementsAre(R"({"x\"y":"1","a":"2"} "2" 0)"));
  EXPECT_THAT(declared.seen.rejects, ElementsAre("3"));

  Rig numbered({.kind = PayloadKind::csv, .has_header = false});
  numbered.send_values({"1,2", "3"});
  EXPECT_THAT(numbered.seen.rows, ElementsAre(R"({"column1":"1","column2":"2"} null 0)", R"({"column1":"3"} null 1)"));
}

TEST(Messages, TextIsOneRowOfAnyNumberOfLines) {
  Rig rig({.kind = PayloadKind::text});
  rig.send_values({"one\ntwo", "\xFF"});
  rig.decoder.reset();
  EXPECT_THAT(rig.seen.rows, ElementsAre(R"({"text":"one\ntwo"} null 0)"));
  EXPECT_THAT(rig.seen.rejects, ElementsAre("\xFF"));
  ASSERT_EQ(rig.input.warnings().size(), 1U);
  EXPECT_THAT(rig.input.warnings()[0].message, HasSubstr("No row has a field 'a'"));
}

TEST(Messages, TheLastHeaderOfANameCounts) {
  Buffer headers;
  for (const MessageHeader header : {MessageHeader{"h", "1"}, {"none"}, {"\xFF", "\xFF"}, {"h", "2"}}) {
    append_header(headers, header);
  }
  Rig rig({}, Attribute::headers);
  EXPECT_TRUE(rig.input.needs_headers());
  EXPECT_FALSE(Rig().input.needs_headers());
  rig.send({{{.value = "{}", .headers = headers.view()}, {.value = "{}", .offset = 1}}});
  EXPECT_THAT(rig.seen.rows, ElementsAre(R"({} null {"none":null,"/w==":"/w==","h":"2"})", "{} null {}"));
}

TEST(Messages, APositionLeadsBackToAnOffsetOfAnySize) {
  Rig rig;
  const uint64_t first = rig.next_offset = (uint64_t{1} << 50) - 1;
  rig.send_values({"{}", "{}"});
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(rig.seen.positions[i] >> position_offset_bits, 2U);
    const Origin origin = rig.input.locate(rig.seen.positions[i]);
    EXPECT_EQ(origin.source, "calls partition 7");
    EXPECT_EQ(origin.offset, first + i);
  }
}

TEST(Messages, SmallOnesFillWholeBatches) {
  Rig rig;
  rig.send_values(std::vector<MaybeBytes>(3 * 2048, R"({"a":1})"));
  EXPECT_EQ(rig.seen.rows.size(), 3 * 2048U);
  EXPECT_EQ(rig.batches, 3U);
}

// Damaged messages give the same rows and rejects side by side as each does in a decoder of its own.
TEST(Messages, NoneSpillsIntoItsNeighbour) {
  constexpr std::string_view schema =
      R"({"type":"record","name":"R","fields":[{"name":"a","type":["null","string"]},{"name":"b","type":"long"}]})";
  const std::vector<std::pair<PayloadFormat, std::vector<std::string>>> cases = {
      {{}, {R"({"a":"x","b":[1,{"c":2}]})", R"([{"a":1},{"a":"é"}])", "{\"a\":1}\n{\"b\":2}\n"}},
      {{.kind = PayloadKind::csv}, {"a,b\n1,\"2\n3\"\n4,5", "b;a\r\n1;2\r\n"}},
      {{.kind = PayloadKind::csv, .has_header = false}, {"1,\"2\"\n3,4", "5"}},
      {{.kind = PayloadKind::avro, .framing = Framing::bare, .schema = std::string(schema)}, {"\2\6abc\x80\1"}}};
  constexpr std::string_view noise("\0\n\"\\{}[], \x80\xFF", 12);
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp, bugprone-random-generator-seed): to be repeatable.
  for (const auto& [format, samples] : cases) {
    std::vector<std::string> values;
    for (int i = 0; i < 600; ++i) {
      std::string& value = values.emplace_back(samples[random() % samples.size()]);
      const size_t at = random() % value.size();
      if (i % 4 == 1) value.resize(at);
      if (i % 4 == 2) value.erase(0, at);
      if (i % 4 == 3) value[at] = noise[random() % noise.size()];
    }
    Rig together(format);
    together.send_values({values.begin(), values.end()});
    Rig apart(format);
    for (const std::string& value : values) {
      apart.decoder = apart.input.make_decoder();
      apart.send_values({value});
    }
    EXPECT_GE(together.seen.rows.size(), 150U);
    EXPECT_GE(together.seen.rejects.size(), 10U);
    EXPECT_TRUE(together.seen == apart.seen);
  }
}

}  // namespace
}  // namespace penstock
