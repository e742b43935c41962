// What a checkpoint says of layouts is enough to read its raw rows in another process.

#include "formats/layouts.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "data/json_text.h"
#include "data/layout_table.h"

namespace penstock {
namespace {

using namespace std::string_literals;

// As the first version wrote them, under ids that this process has not given out.
void restore(uint32_t id, const std::string& description) {
  Buffer layouts;
  layouts.put(id);
  pack_bytes(layouts, description);
  Buffer saved("\x01");
  pack_bytes(saved, layouts.view());
  Unpacker in(saved.view());
  restore_layouts(in);
}

std::string fields_of(uint32_t id, const std::string& raw) {
  const RowLayout& layout = layout_by_id(id);
  const Buffer padded(raw);
  Arena arena;
  std::vector<Value> values;
  std::vector<std::string_view> names;
  layout.expand(padded.view(), arena, values, names);
  if (layout.fixed_names() != nullptr) names.assign(layout.fixed_names()->begin(), layout.fixed_names()->end());
  std::string text;
  for (size_t i = 0; i < values.size(); ++i) text += fmt::format("{}={} ", names[i], display_text(values[i], arena));
  return text;
}

TEST(Layouts, EachKindIsRebuiltFromItsDescription) {
  const std::string writer = R"({"type":"record","name":"r","fields":[{"name":"n","type":"int"}]})";
  const std::string reader =
      R"({"type":"record","name":"r","fields":[{"name":"n","type":"long"},{"name":"d","type":"int","default":7}]})";
  restore(0, "json");
  restore(1, "text");
  restore(11, "csv;\0\x11\x02id\x11\x01v"s);
  restore(12, fmt::format("avro {} {}", writer.size(), writer));
  restore(13, fmt::format("avro {} {}{}", writer.size(), writer, reader));
  restore(14, "packed\x11\x01p");
  EXPECT_EQ(fields_of(0, R"({"k":1})"), "k=1 ");
  EXPECT_EQ(fields_of(1, "a line"), "text=a line ");
  EXPECT_EQ(fields_of(11, "1,5;x"), "id=1,5 v=x ");
  EXPECT_EQ(fields_of(12, "\x04"), "n=2 ");
  EXPECT_EQ(fields_of(13, "\x04"), "n=2 d=7 ");
  EXPECT_EQ(fields_of(14, "\x11\x02hi"), "p=hi ");
}

TEST(Layouts, AnIdNeverChangesItsMeaning) {
  restore(21, "packed\x11\x01x");
  restore(21, "packed\x11\x01x");
  EXPECT_THROW(restore(21, "packed\x11\x01y"), Error);
  EXPECT_THROW(restore(22, "of a later version"), Error);
}

TEST(Layouts, ManyAreSavedCompactlyAndComeBack) {
  Buffer before;
  save_layouts(before);
  for (uint32_t id = 100; id < 300; ++id) {
    Buffer description("packed");
    pack_bytes(description, fmt::format("{:->500}", id));
    restore(id, std::string(description.view()));
  }
  Buffer saved;
  save_layouts(saved);
  EXPECT_LT(saved.size(), before.size() + 5000);
  const size_t count = known_layouts(0).size();
  Unpacker in(saved.view());
  restore_layouts(in);
  EXPECT_TRUE(in.done());
  EXPECT_EQ(known_layouts(0).size(), count);
}

}  // namespace
}  // namespace penstock
