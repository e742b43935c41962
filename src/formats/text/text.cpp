#include "formats/text/text.h"

#include <fmt/format.h>

#include <utility>

#include "base/units.h"
#include "data/json_text.h"
#include "formats/documents.h"
#include "formats/layouts.h"
#include "formats/resumable_encoder.h"

namespace penstock {
namespace {

const std::vector<std::string>& field_names() {
  static const std::vector<std::string> names = {"text"};
  return names;
}

class LineLayout final : public RowLayout {
 public:
  const std::vector<std::string>* fixed_names() const override { return &field_names(); }
  RecordFormat format() const override { return {"text"}; }
  void expand(std::string_view raw, Arena& /*arena*/, std::vector<Value>& values,
              std::vector<std::string_view>& /*names*/) const override {
    values.push_back(Value::text(raw));
  }
};

class LineChunkDecoder final : public ChunkDecoder, public DocumentDecoder {
 public:
  LineChunkDecoder(std::vector<size_t> columns, bool keep_empty_rows)
      : columns_(std::move(columns)), keep_empty_rows_(keep_empty_rows) {}

  void decode(std::string_view records, DecodeTarget& target) override {
    const bool all_utf8 = is_valid_utf8(records);
    while (!records.empty()) {
      std::string_view line = records.substr(0, records.find('\n'));
      records.remove_prefix(std::min(line.size() + 1, records.size()));
      if (line.ends_with('\r')) line.remove_suffix(1);
      add_row(line, all_utf8, target);
    }
  }

  void decode(std::span<const std::string_view> documents, DecodeTarget& target) override {
    for (size_t i = 0; i < documents.size(); ++i) {
      start_document(target, i, documents[i]);
      add_row(documents[i], false, target);
    }
  }

  RecordFormat format() const override { return layout_by_id(layout_).format(); }

 private:
  void add_row(std::string_view line, bool known_utf8, DecodeTarget& target) const {
    if (line.empty() && !keep_empty_rows_) return target.skip_empty_row();
    if (!known_utf8 && !is_valid_utf8(line)) return target.reject(line, not_utf8);
    const Value text = Value::text(line);
    target.set_fields(columns_, {&text, 1});
    target.end_row(Value::of_bytes(Type::raw_row, line, layout_));
  }

  std::vector<size_t> columns_;
  bool keep_empty_rows_;
  uint32_t layout_ = intern_layout("text", [] { return std::make_unique<LineLayout>(); });
};

class LineFileDecoder final : public FileDecoder {
 public:
  LineFileDecoder(const FormatOptions& options, const DecodeRequest& request, const std::string& name)
      : columns_(match_columns(request, field_names(), name)), keep_empty_rows_(options.keep_empty_rows) {}

  Frame frame(std::string_view bytes, More more) override {
    const size_t end = more == More::none ? bytes.size() : bytes.rfind('\n') + 1;
    if (end == 0) return {};
    return {std::exchange(started_, true) ? 0 : skip_byte_order_mark(bytes), end};
  }

  std::unique_ptr<ChunkDecoder> make_chunk_decoder() const override {
    return std::make_unique<LineChunkDecoder>(columns_, keep_empty_rows_);
  }
  std::string learnt() const override { return {}; }
  void resume(std::string_view /*learnt*/) override { started_ = true; }
  const std::vector<std::string>* header() const override { return &field_names(); }

 private:
  std::vector<size_t> columns_;
  bool keep_empty_rows_;
  bool started_ = false;
};

class LineRowEncoder final : public RowEncoder {
 public:
  explicit LineRowEncoder(const RowShape& shape) : assembler_(shape) {}

  void encode(const Batch& batch, Row row, Buffer& out) override {
    const std::span<const Value> values = assembler_.assemble(batch, row);
    if (values.size() > 1) {
      throw Error::failure(fmt::format("A line of text holds one field, but a row has {}", format_count(values.size())),
                           "Select the one field to write, or write a format such as .csv or .jsonl.");
    }
    if (!values.empty()) out.append(display_text(values[0], *batch.arena));
    out.put('\n');
  }
  const HeaderPtr& header() const override { return no_header_; }

 private:
  RowAssembler assembler_;
  HeaderPtr no_header_;
};

class LineFileEncoder final : public ResumableEncoder {
 public:
  void append(const HeaderPtr& /*header*/, std::string_view rows, File& out) override { out.write(rows); }
};

class TextOutput final : public OutputFormat {
 public:
  bool has_header() const override { return false; }
  std::unique_ptr<RowEncoder> make_row_encoder(const RowShape& shape) const override {
    return std::make_unique<LineRowEncoder>(shape);
  }
  std::unique_ptr<FileEncoder> make_file_encoder() const override { return std::make_unique<LineFileEncoder>(); }
};

}  // namespace

std::unique_ptr<RowLayout> make_text_layout(std::string_view /*details*/) { return std::make_unique<LineLayout>(); }

std::unique_ptr<FileDecoder> open_text(const FormatOptions& options, const DecodeRequest& request,
                                       const std::string& file_name) {
  return std::make_unique<LineFileDecoder>(options, request, file_name);
}

std::unique_ptr<DocumentDecoder> text_documents(const DecodeRequest& request) {
  return std::make_unique<LineChunkDecoder>(match_columns(request, field_names(), document_name), false);
}

std::unique_ptr<OutputFormat> text_output(const FormatOptions& /*options*/) { return std::make_unique<TextOutput>(); }

}  // namespace penstock
