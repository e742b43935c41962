#include <fmt/format.h>

#include "base/units.h"
#include "connectors/messages/value_encoder.h"
#include "data/json_text.h"
#include "formats/csv/csv.h"
#include "formats/json/json.h"
#include "formats/streams/partial_file.h"

namespace penstock {
namespace {

// A row as a file of the format would have it, after its header if it has one, and with no line end.
class LineEncoder final : public ValueEncoder, private PartialFile {
 public:
  LineEncoder(const OutputFormat& format, const RowShape& shape)
      : format_(format), rows_(format.make_row_encoder(shape)), line_end_size_(format.has_header() ? 2 : 1) {}

  std::string encode(const Batch& batch, Row row, Buffer& value, Buffer& /*headers*/) override {
    rows_->encode(batch, row, value);
    value.resize(value.size() - line_end_size_);
    if (rows_->header()) put_header_before(value);
    return {};
  }

 private:
  void put_header_before(Buffer& value) {
    if (rows_->header() != header_) {
      header_ = rows_->header();
      header_line_.clear();
      format_.make_file_encoder()->append(header_, {}, *this);
    }
    whole_.clear();
    whole_.append(header_line_);
    whole_.append(value.view());
    value.swap(whole_);
  }

  void write(std::string_view bytes) override { header_line_ += bytes; }

  const OutputFormat& format_;
  std::unique_ptr<RowEncoder> rows_;
  size_t line_end_size_;
  HeaderPtr header_;
  std::string header_line_;
  Buffer whole_;
};

class TextEncoder final : public ValueEncoder {
 public:
  explicit TextEncoder(const RowShape& shape) : assembler_(shape) {}

  std::string encode(const Batch& batch, Row row, Buffer& value, Buffer& /*headers*/) override {
    const std::span<const Value> values = assembler_.assemble(batch, row);
    if (values.size() > 1) {
      return fmt::format("a message of text holds one field, but it has {}", format_count(values.size()));
    }
    if (!values.empty()) value.append(bytes_of(values[0], *batch.arena).value_or(""));
    return {};
  }

 private:
  RowAssembler assembler_;
};

class TextualValues final : public ValueFormat {
 public:
  explicit TextualValues(const PayloadFormat& format) {
    if (format.kind == PayloadKind::json) lines_ = json_output({});
    if (format.kind == PayloadKind::csv)
      lines_ = csv_output({.delimiter = format.delimiter, .header = format.has_header});
  }

  std::unique_ptr<ValueEncoder> make_encoder(const RowShape& shape) override {
    if (lines_) return std::make_unique<LineEncoder>(*lines_, shape);
    return std::make_unique<TextEncoder>(shape);
  }

 private:
  std::unique_ptr<OutputFormat> lines_;
};

}  // namespace

MaybeBytes bytes_of(Value value, Arena& arena) {
  if (value.is_null()) return std::nullopt;
  return value.type() == Type::binary ? value.bytes() : display_text(value, arena);
}

std::unique_ptr<ValueFormat> textual_values(const PayloadFormat& format) {
  return std::make_unique<TextualValues>(format);
}

}  // namespace penstock
