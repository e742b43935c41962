#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "data/nested.h"
#include "formats/avro/avro.h"
#include "formats/avro/container.h"
#include "formats/chunk_cutter.h"
#include "formats/typed/stored_values.h"
#include "formats/typed/typed_output.h"

namespace penstock {
namespace avro {

uint32_t snappy_checksum(std::string_view plain) {
  return std::byteswap(static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(plain.data()), plain.size())));
}

namespace {

using ColumnKind = ColumnType::Kind;

constexpr size_t usual_block_size = size_t{128} << 10;
constexpr int64_t max_block_rows = 50'000;

// Every value may be null, so every type is a union with null.
class SchemaText {
 public:
  explicit SchemaText(const Columns& columns) { add_record(columns); }
  std::string_view view() const { return text_.view(); }

 private:
  void add_record(const Columns& fields) {
    const std::string number = records_++ == 0 ? "" : std::to_string(records_);
    text_.append(fmt::format(R"({{"type":"record","name":"Row{}","fields":[)", number));
    std::set<std::string> taken;
    for (const ColumnType& field : fields) {
      begin_nullable_field(text_, field.name(), taken);
      add_nullable(field);
      text_.put('}');
    }
    text_.append("]}");
  }

  void add_nullable(const ColumnType& type) {
    text_.append(R"(["null",)");
    add_type(type);
    text_.put(']');
  }

  void add_type(const ColumnType& type) {
    switch (type.kind()) {
      case ColumnKind::boolean: return text_.append(R"("boolean")");
      case ColumnKind::integer: return text_.append(R"("long")");
      case ColumnKind::real32: return text_.append(R"("float")");
      case ColumnKind::real: return text_.append(R"("double")");
      case ColumnKind::decimal:
        return text_.append(fmt::format(R"({{"type":"bytes","logicalType":"decimal","precision":{},"scale":{}}})",
                                        stored_decimal_digits, type.scale()));
      case ColumnKind::date: return text_.append(R"({"type":"int","logicalType":"date"})");
      case ColumnKind::microseconds: return text_.append(R"({"type":"long","logicalType":"timestamp-micros"})");
      case ColumnKind::nanoseconds: return text_.append(R"({"type":"long","logicalType":"timestamp-nanos"})");
      case ColumnKind::null:  // Many readers have no column of the type null.
      case ColumnKind::text: return text_.append(R"("string")");
      case ColumnKind::binary: return text_.append(R"("bytes")");
      case ColumnKind::record: return add_record(type.children());
      case ColumnKind::array:
        text_.append(R"({"type":"array","items":)");
        add_nullable(type.children()[0]);
        return text_.put('}');
    }
  }

  Buffer text_;
  size_t records_ = 0;
};

// Becomes several of Avro's blocks.
class AvroBlock final : public RowBlock {
 public:
  AvroBlock(Compression compression, std::string marker) : compression_(compression), marker_(std::move(marker)) {}

 private:
  void encode() override {
    unpack([&](std::span<const Value> values, size_t rows) {
      arena_.reset();
      for (size_t row = 0; row < rows; ++row) {
        put_fields(*columns, values.subspan(row * columns->size(), columns->size()));
        if (++count_ == max_block_rows || rows_.size() >= usual_block_size) end_block();
      }
    });
    if (count_ > 0) end_block();
  }

  void end_block() {
    compressed_.clear();
    compress(compression_, rows_.view(), compressed_);
    if (compression_ == Compression::snappy) compressed_.put(snappy_checksum(rows_.view()));
    put_zigzag(encoded, std::exchange(count_, 0));
    put_sized(encoded, compressed_.view());
    encoded.append(marker_);
    rows_.clear();
  }

  void put_fields(const Columns& types, std::span<const Value> values) {
    for (size_t i = 0; i < values.size(); ++i) put(types[i], values[i]);
  }

  void put(const ColumnType& type, Value value) {
    const bool missing = value.is_null() || value.is_error();
    put_zigzag(rows_, missing ? 0 : 1);
    if (missing) return;
    switch (type.kind()) {
      case ColumnKind::null: return;
      case ColumnKind::boolean: return rows_.put(value.is_true());
      case ColumnKind::integer: return put_zigzag(rows_, value.as_integer());
      case ColumnKind::real32: return rows_.put(static_cast<float>(value.as_real()));
      case ColumnKind::real: return rows_.put(stored_real(value));
      case ColumnKind::decimal: return put_decimal(value, type.scale());
      case ColumnKind::date: return put_zigzag(rows_, count_since_epoch(value, TimeUnit::day));
      case ColumnKind::microseconds: return put_zigzag(rows_, count_since_epoch(value, TimeUnit::microsecond));
      case ColumnKind::nanoseconds: return put_zigzag(rows_, count_since_epoch(value, TimeUnit::nanosecond));
      case ColumnKind::text:
      case ColumnKind::binary: return put_sized(rows_, value.bytes());
      case ColumnKind::array: return put_array(type.children()[0], value);
      case ColumnKind::record:
        const std::span<Value> fields(arena_.allocate<Value>(type.children().size()), type.children().size());
        type.spread(value, fields);
        return put_fields(type.children(), fields);
    }
  }

  void put_decimal(Value value, int scale) {
    char* start = arena_.allocate(stored_decimal_size);
    put_sized(rows_, without_repeated_sign({start, store_decimal(start, value, scale)}));
  }

  void put_array(const ColumnType& type, Value array) {
    int64_t count = 0;
    for ([[maybe_unused]] const Value element : elements_of(array)) ++count;
    if (count > 0) put_zigzag(rows_, count);
    for (const Value element : elements_of(array)) put(type, element);
    put_zigzag(rows_, 0);
  }

  Compression compression_;
  std::string marker_;
  Arena arena_;
  Buffer rows_;
  int64_t count_ = 0;
  Buffer compressed_;
};

class AvroWriter final : public SegmentWriter {
 public:
  AvroWriter(const Columns& columns, Compression compression, std::string_view marker) {
    put_container_header(header_, SchemaText(columns).view(), compression, marker);
  }

  void start(File& out) override { out.write(header_.view()); }
  void write(RowBlock& block, File& out) override { out.write(block.encoded.view()); }

 private:
  Buffer header_;
};

class AvroFormat final : public TypedFormat {
 public:
  explicit AvroFormat(Compression compression) : compression_(compression), marker_(marker_size, '\0') {
    std::random_device random;
    std::ranges::generate(marker_, [&] { return static_cast<char>(random()); });
  }

  size_t block_size() const override { return size_t{2} << 20; }
  std::shared_ptr<RowBlock> make_block() const override { return std::make_shared<AvroBlock>(compression_, marker_); }
  std::unique_ptr<SegmentWriter> make_writer(const Columns& columns) const override {
    return std::make_unique<AvroWriter>(columns, compression_, marker_);
  }

  void read_back(File& file, uint64_t size, const DecodeRequest& request, DecodeTarget& target) const override {
    const std::string name = "the output";
    ChunkCutter cutter(open_avro({}, request, name), name, request.limits.max_record_size);
    Chunk chunk;
    for (uint32_t turn = 0; !cutter.finished(); ++turn) {
      const uint64_t offset = uint64_t{turn} * block_size();
      chunk.clear();
      char* start = chunk.room(block_size());
      chunk.commit(start + file.read_at(offset, {start, block_size()}));
      cutter.cut(chunk, turn, offset + block_size() >= size);
      if (!chunk.records.empty()) cutter.decoder().make_chunk_decoder()->decode(chunk.records, target);
      target.flush();
    }
  }

 private:
  Compression compression_;
  std::string marker_;
};

}  // namespace
}  // namespace avro

std::unique_ptr<OutputFormat> avro_output(const FormatOptions& options) {
  const Compression chosen = options.compression.value_or(Compression::deflate);
  return typed_output(std::make_unique<avro::AvroFormat>(chosen == Compression::gzip ? Compression::deflate : chosen));
}

}  // namespace penstock
