#include <algorithm>

#include "base/text.h"
#include "data/json_text.h"
#include "formats/json/json.h"
#include "formats/resumable_encoder.h"

namespace penstock {
namespace {

// Writes valid JSON again with no spaces, or spread over indented lines as an element of an array.
void lay_out(std::string_view json, bool spread, Buffer& out) {
  size_t depth = 1;
  const auto new_line = [&] {
    if (spread) out.commit(std::fill_n(store(out.room(1 + 2 * depth), '\n'), 2 * depth, ' '));
  };
  char previous = ',';
  for (size_t i = 0; i < json.size(); ++i) {
    const char c = json[i];
    if (is_space(c)) continue;
    if (c == ',' && json[json.find_first_not_of(" \t\r\n", i + 1)] == ']') continue;
    const bool closes = c == '}' || c == ']';
    const bool first = previous == '{' || previous == '[';
    if (closes) --depth;
    if (previous == ',' || first != closes) new_line();
    const size_t start = i;
    if (c == '"') {
      for (++i; json[i] != '"'; ++i) i += json[i] == '\\' ? 1 : 0;
    }
    out.append(json.substr(start, i + 1 - start));
    if (c == ':' && spread) out.put(' ');
    if (c == '{' || c == '[') ++depth;
    previous = c;
  }
}

// Whether a record can be copied as it is: it lies on one line, and has no trailing comma for other readers to trip on.
bool is_plain_line(std::string_view json) {
  if (json.contains('\n')) return false;
  for (size_t close = json.find(']'); close != std::string_view::npos; close = json.find(']', close + 1)) {
    if (json[json.find_last_not_of(" \t\r", close - 1)] == ',') return false;
  }
  return true;
}

// In an array each row starts with the comma that parts it from the one before.
class JsonRowEncoder final : public RowEncoder {
 public:
  JsonRowEncoder(const RowShape& shape, JsonStyle style) : assembler_(shape), style_(style) {
    if (shape.size() == 1 && shape[0].is_star() && shape[0].edits.empty()) lone_star_ = shape[0].column;
  }

  void encode(const Batch& batch, Row row, Buffer& out) override {
    switch (style_) {
      case JsonStyle::lines: append_object(batch, row, out); return out.put('\n');
      case JsonStyle::array: out.append(",\n"); return append_object(batch, row, out);
      case JsonStyle::pretty:
        compact_.clear();
        append_object(batch, row, compact_);
        out.put(',');
        return lay_out(compact_.view(), true, out);
    }
  }

  const HeaderPtr& header() const override { return no_header_; }

 private:
  void append_object(const Batch& batch, Row row, Buffer& out) {
    if (lone_star_) {
      const Value raw = batch.columns[*lone_star_][row];
      if (raw.type() == Type::raw_row && raw.layout() == layout_) {
        return is_plain_line(raw.bytes()) ? out.append(raw.bytes()) : lay_out(raw.bytes(), false, out);
      }
    }
    const std::span<const Value> values = assembler_.assemble(batch, row);
    append_json_object(out, assembler_.header()->json_keys(), values);
  }

  RowAssembler assembler_;
  JsonStyle style_;
  std::optional<ColumnId> lone_star_;
  uint32_t layout_ = json_layout();
  Buffer compact_;
  HeaderPtr no_header_;
};

class JsonFileEncoder final : public ResumableEncoder {
 public:
  explicit JsonFileEncoder(bool array) : array_(array) {}

  void append(const HeaderPtr& /*header*/, std::string_view rows, File& out) override {
    if (rows.empty()) return;
    if (array_ && !started_) {
      out.write("[");
      rows.remove_prefix(1);
    }
    started_ = true;
    out.write(rows);
  }

  void finish(File& out) override {
    if (array_) out.write(started_ ? array_end : "[]\n");
  }

  void save(Buffer& state) const override { state.put(started_); }
  void restore(Unpacker& state) override { started_ = state.get<bool>(); }
  void reopen(File& finished, uint64_t size, File& out) override {
    ResumableEncoder::reopen(finished, array_ ? size - array_end.size() : size, out);
  }

 private:
  static constexpr std::string_view array_end = "\n]\n";

  bool array_;
  bool started_ = false;
};

class JsonOutput final : public OutputFormat {
 public:
  explicit JsonOutput(JsonStyle style) : style_(style) {}

  bool has_header() const override { return false; }
  std::unique_ptr<RowEncoder> make_row_encoder(const RowShape& shape) const override {
    return std::make_unique<JsonRowEncoder>(shape, style_);
  }
  std::unique_ptr<FileEncoder> make_file_encoder() const override {
    return std::make_unique<JsonFileEncoder>(style_ != JsonStyle::lines);
  }

 private:
  JsonStyle style_;
};

}  // namespace

std::unique_ptr<OutputFormat> json_output(const FormatOptions& options) {
  return std::make_unique<JsonOutput>(options.json_style);
}

}  // namespace penstock
