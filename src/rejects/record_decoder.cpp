#include "rejects/record_decoder.h"

#include <fmt/format.h>

#include <algorithm>

#include "data/json_text.h"
#include "data/json_types.h"
#include "formats/avro/avro.h"
#include "formats/csv/csv.h"
#include "formats/documents.h"
#include "formats/json/json.h"
#include "formats/streams/input_stream.h"

namespace penstock::rejects {
namespace {

constexpr const char* record_name = "a rejected record";

// A raw row is the bytes of a record value.
class RecordLayout final : public RowLayout {
 public:
  const std::vector<std::string>* fixed_names() const override { return nullptr; }
  bool is_text() const override { return false; }
  void expand(std::string_view raw, Arena& /*arena*/, std::vector<Value>& values,
              std::vector<std::string_view>& names) const override {
    for (const auto& [name, value] : fields_of(Value::of_bytes(Type::record, raw))) {
      names.push_back(name);
      values.push_back(value);
    }
  }
};

class BytesFile final : public File {
 public:
  explicit BytesFile(std::string_view bytes) : bytes_(bytes) {}

  size_t read_at(uint64_t offset, std::span<char> into) override {
    return bytes_.copy(into.data(), into.size(), std::min<size_t>(offset, bytes_.size()));
  }
  size_t read(std::span<char> /*into*/) override { return 0; }
  void write(std::string_view /*bytes*/) override {}
  void sync() override {}

 private:
  std::string_view bytes_;
};

std::string from_encoding(std::string_view bytes, const std::string& encoding) {
  constexpr size_t most_growth = 4;
  BytesFile file(bytes);
  std::string text(most_growth * bytes.size(), '\0');
  text.resize(InputStream(file, false, record_name, {.is_text = true, .encoding = encoding}).read(text));
  return text;
}

}  // namespace

Value raw_row_of(Value record) {
  static const uint32_t layout = intern_layout("record", [] { return std::make_unique<RecordLayout>(); });
  return Value::of_bytes(Type::raw_row, record.bytes(), layout);
}

void RecordDecoder::decode(std::string_view raw, const ReplayNote& note, DecodeTarget& target) {
  const std::string& format = note.format.name;
  ChunkDecoder* decoder = nullptr;
  std::string_view record;
  try {
    record = prepare(raw, format != "avro");
    if (format != "text" && format != typed_json && format != partial_json) decoder = &decoder_for(note.format);
  } catch (const Error& error) {
    return target.reject_at(0, raw, reason_from(error));
  }
  target.start_chunk(record.data(), 0);
  if (decoder != nullptr) {
    decoder->decode(record, target);
  } else if (!is_valid_utf8(record)) {
    target.reject(record, not_utf8);
  } else if (format == "text") {
    decode_text(record, target);
  } else {
    decode_typed(record, note.types.get(), target);
  }
  target.flush();
}

std::string_view RecordDecoder::prepare(std::string_view raw, bool is_text) {
  bytes_.clear();
  const bool is_foreign = is_text && !decoding_.encoding.empty() && !is_valid_utf8(raw);
  bytes_.append(is_foreign ? from_encoding(raw, decoding_.encoding) : raw);
  bytes_.data()[bytes_.size()] = '\0';
  return bytes_.view();
}

void RecordDecoder::decode_text(std::string_view text, DecodeTarget& target) {
  text_documents(request_)->decode({&text, 1}, target);
}

void RecordDecoder::decode_typed(std::string_view json, Value types, DecodeTarget& target) {
  const Value row = with_types(parse_json(json, target.arena(), request_.limits.max_depth), types, target.arena());
  if (row.type() != Type::record) return target.reject(json, "malformed JSON: a row is one object in { }");
  for (size_t i = 0; i < request_.fields.size(); ++i) {
    const std::string& name = request_.fields[i].request.name;
    const Value value = target.field(i) = field_of(row, name);
    if (value.is_error()) return target.reject(json, field_fault(name, value.reason()));
  }
  target.end_row_at(0, raw_row_of(row));
}

ChunkDecoder& RecordDecoder::decoder_for(const RecordFormat& format) {
  if (decoder_ && format == format_) return *decoder_;
  decoder_.reset();
  format_ = format;
  if (format.name == "csv") {
    decoder_ = make_csv_decoder(format, request_, record_name);
  } else if (format.name == "avro") {
    decoder_ = avro_datum_decoder(format.schema, decoding_.reader_schema, request_, record_name);
  } else if (format.name == "json") {
    decoder_ = open_json({}, request_, record_name)->make_chunk_decoder();
  } else {
    throw Error::failure(fmt::format("This input cannot decode the format '{}'", format.name));
  }
  return *decoder_;
}

}  // namespace penstock::rejects
