// Finding the blocks of an Avro file, good and bad, and the rows in them.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "formats/avro/avro.h"
#include "formats/avro/container.h"
#include "formats/avro/datum_reader.h"
#include "formats/layouts.h"

namespace penstock {
namespace avro {
namespace {

class AvroLayout final : public RowLayout {
 public:
  AvroLayout(const Schema& writer, const Schema& reader) : resolution_(writer, reader) {}

  const Step& record() const { return resolution_.root(); }
  const std::vector<std::string>* fixed_names() const override { return &record().names; }
  bool is_text() const override { return false; }

  void expand(std::string_view raw, Arena& arena, std::vector<Value>& values,
              std::vector<std::string_view>& /*names*/) const override {
    thread_local DatumReader reader;
    const size_t count = record().names.size();
    values.resize(values.size() + count);
    reader.read_fields(record(), raw.data(), std::span(values).last(count), arena);
  }

 private:
  Resolution resolution_;
};

// A file's header, matched to a request.
struct Container {
  std::string marker;
  std::string schema;
  Compression compression = Compression::none;
  uint32_t layout = 0;
  const Step* record = nullptr;
  std::vector<size_t> place_of_field;

  void use_schema(std::string_view json, std::string_view reader_schema, const DecodeRequest& request,
                  const std::string& name) {
    std::string_view problem = "is not valid";
    try {
      if (json.size() > request.limits.max_source_size) throw Error::failure("it is over max_source_size");
      layout = intern_layout(fmt::format("avro {} {}{}", json.size(), json, reader_schema), [&] {
        const Schema writer(json);
        if (reader_schema.empty()) return std::make_unique<AvroLayout>(writer, writer);
        problem = "does not fit the reader's";
        return std::make_unique<AvroLayout>(writer, Schema(reader_schema));
      });
    } catch (const Error& error) {
      throw Error::failure(fmt::format("The Avro schema of {} {}: {}", name, problem, error.diagnostic().message));
    }
    record = &static_cast<const AvroLayout&>(layout_by_id(layout)).record();
    place_of_field = match_columns(request, record->names, name);
    schema = json;
  }
};

struct BlockFrame {
  std::string_view whole;  // Empty if more bytes are needed to tell.
  std::string_view content;
  uint64_t count = 0;
  bool intact = false;
};

// Where its count and size say that the first block lies, which may be beyond the bytes. Its end is 0 if they
// say nothing possible.
struct BlockHead {
  size_t content_start = 0;
  size_t end = 0;
  uint64_t count = 0;

  static BlockHead of(std::string_view bytes, size_t max_size) {
    int64_t count = 0;
    int64_t size = 0;
    const char* at = read_zigzag(bytes.data(), count);
    if (at != nullptr) at = read_zigzag(at, size);
    if (at == nullptr || count < 0 || static_cast<uint64_t>(size) > max_size) return {};
    const auto start = static_cast<size_t>(at - bytes.data());
    return {start, start + static_cast<size_t>(size) + marker_size, static_cast<uint64_t>(count)};
  }
};

// The first block, or the damage up to the next marker. Framing and decoding both use it, so they agree.
BlockFrame first_block(std::string_view bytes, std::string_view marker, size_t max_size, bool more_follows) {
  const BlockHead head = BlockHead::of(bytes, max_size);
  if (head.end > bytes.size() && more_follows) return {};
  if (head.end != 0 && head.end <= bytes.size() && bytes.substr(0, head.end).ends_with(marker)) {
    const std::string_view whole = bytes.substr(0, head.end);
    return {whole, whole.substr(0, head.end - marker_size).substr(head.content_start), head.count, true};
  }
  const size_t next = bytes.find(marker);
  if (next != std::string_view::npos) return {bytes.substr(0, next + marker_size)};
  return {more_follows ? std::string_view() : bytes};
}

class AvroChunkDecoder : public ChunkDecoder {
 public:
  AvroChunkDecoder(Container container, const DecodeRequest& request)
      : container_(std::move(container)),
        limits_(request.limits),
        decompressor_(container_.compression, limits_.max_record_size) {
    for (const auto& [step, place] : container_.record->fields) {
      const bool wanted = place != Step::Field::dropped && std::ranges::contains(container_.place_of_field, place);
      fields_.push_back({step, place, wanted, wanted || (request.whole_row && place != Step::Field::dropped)});
      if (wanted) wanted_.push_back(fields_.back());
    }
    values_ = container_.record->values;
  }

  void decode(std::string_view records, DecodeTarget& target) override {
    while (!records.empty()) {
      BlockFrame block = first(records);
      if (!block.intact) {
        block.whole = without_intact_tail(block.whole);
        const bool cut = block.whole.size() == records.size() && !records.ends_with(container_.marker);
        refuse(block, cut ? "the file ends within it" : "its size and its sync marker disagree", target);
      } else if (const char* damage = decompress(block.content)) {
        refuse(block, damage, target);
      } else if (const char* structure = check_rows(block)) {
        refuse(block, structure, target);
      } else {
        emit_rows(block, target);
      }
      records.remove_prefix(block.whole.size());
    }
  }

  RecordFormat format() const override { return {.name = "avro", .schema = container_.schema}; }

 protected:
  void decode_datum(std::string_view datum, DecodeTarget& target) {
    const BlockFrame block{datum, datum, 1, true};
    const char* damage = check_rows(block);
    if (damage == nullptr) return emit_rows(block, target);
    target.reject(datum, fmt::format("it is not one Avro datum of its schema: {}", damage));
  }

 private:
  struct Field {
    const Step* step;
    size_t place;
    bool wanted;
    bool checked;
  };
  struct Fault {
    uint64_t row;
    size_t place;
    const char* reason;
  };

  BlockFrame first(std::string_view bytes) const {
    return first_block(bytes, container_.marker, limits_.max_record_size, false);
  }

  // When it is a marker that is damaged, the stretch up to the next one ends in a good block.
  std::string_view without_intact_tail(std::string_view damaged) const {
    const size_t end = BlockHead::of(damaged, limits_.max_record_size).end;
    return end != 0 && end < damaged.size() && first(damaged.substr(end)).intact ? damaged.substr(0, end) : damaged;
  }

  static void refuse(const BlockFrame& block, std::string_view damage, DecodeTarget& target) {
    target.reject(block.whole, fmt::format("damaged Avro block: {}", damage));
  }

  const char* decompress(std::string_view& content) {
    if (container_.compression == Compression::none) return nullptr;
    const size_t checksum_size = container_.compression == Compression::snappy ? sizeof(uint32_t) : 0;
    if (content.size() < checksum_size) return "it cannot be decompressed";
    content.remove_suffix(checksum_size);
    const Decompressor::Outcome outcome = decompressor_.decompress(content, plain_);
    if (outcome == Decompressor::Outcome::too_large) return "it expands to more than max_record_size allows";
    if (outcome == Decompressor::Outcome::damaged) return "it cannot be decompressed";
    if (checksum_size > 0 && load<uint32_t>(content.data() + content.size()) != snappy_checksum(plain_.view())) {
      return "its checksum is wrong";
    }
    content = plain_.view();
    return nullptr;
  }

  // Damage shows only some way after it, so no row is passed on until all of its block is found sound.
  const char* check_rows(const BlockFrame& block) {
    if (block.count > (block.whole.size() << block_position_bits | 1)) return "its count of rows is impossible";
    marks_.clear();
    faults_.clear();
    reader_.start_block(block.content, limits_);
    const char* at = block.content.data();
    for (uint64_t row = 0; row < block.count; ++row) {
      reader_.start_row();
      char* mark = marks_.room((wanted_.size() + 1) * sizeof(uint32_t));
      const auto note_place = [&] { mark = store(mark, static_cast<uint32_t>(at - block.content.data())); };
      for (const Field& field : fields_) {
        if (field.wanted) note_place();
        at = field.checked ? reader_.check(*field.step, at) : reader_.skip(*field.step, at);
        if (at == nullptr) return reader_.damage();
        if (reader_.has_fault()) [[unlikely]]
          note_fault(row, field.place);
      }
      note_place();
      marks_.commit(mark);
    }
    return at == block.content.data() + block.content.size() ? nullptr : "bytes are left after its last row";
  }

  void note_fault(uint64_t row, size_t place) {
    const char* reason = reader_.take_fault();
    if (faults_.empty() || faults_.back().row != row) faults_.push_back({row, place, reason});
  }

  void emit_rows(const BlockFrame& block, DecodeTarget& target) {
    const Position first_position = target.position_of(block.whole.data());
    Unpacker marks(marks_.view());
    auto fault = faults_.begin();
    const char* start = block.content.data();
    for (uint64_t row = 0; row < block.count; ++row) {
      const bool faulty = fault != faults_.end() && fault->row == row;
      for (const Field& field : wanted_) {
        const char* at = block.content.data() + marks.get<uint32_t>();
        if (!faulty) reader_.read(*field.step, at, values_[field.place], target.arena());
      }
      const std::string_view raw(start, block.content.data() + marks.get<uint32_t>());
      start += raw.size();
      if (faulty) [[unlikely]] {
        target.reject_at(first_position + row, raw, field_fault(container_.record->names[fault->place], fault->reason));
        ++fault;
        continue;
      }
      target.set_fields(container_.place_of_field, values_);
      target.end_row_at(first_position + row, Value::of_bytes(Type::raw_row, raw, container_.layout));
    }
    if (container_.compression != Compression::none) target.flush();
  }

  Container container_;
  Limits limits_;
  std::vector<Field> fields_;  // As they were written.
  std::vector<Field> wanted_;
  BlockDecompressor decompressor_;
  Buffer plain_;
  DatumReader reader_;
  Buffer marks_;  // For each row of the block, where each wanted field starts and where the row ends.
  std::vector<Fault> faults_;
  std::vector<Value> values_;
};

class AvroDatumDecoder final : public AvroChunkDecoder {
 public:
  using AvroChunkDecoder::AvroChunkDecoder;
  void decode(std::string_view datum, DecodeTarget& target) override { decode_datum(datum, target); }
};

class AvroFileDecoder final : public FileDecoder {
 public:
  AvroFileDecoder(const FormatOptions& options, const DecodeRequest& request, std::string name)
      : reader_schema_(options.reader_schema), request_(request), name_(std::move(name)) {}

  Frame frame(std::string_view bytes, More more) override {
    const size_t start = container_.record == nullptr ? read_header(bytes) : 0;
    if (container_.record == nullptr) {
      if (can_wait(more)) return {};
      throw Error::failure(fmt::format("The Avro header of {} is damaged or cut short", name_));
    }
    if (more == More::none) return {start, bytes.size()};
    size_t end = start;
    // With fewer bytes than a marker, a count or size could be cut in two.
    const size_t least = more == More::paused && bytes.ends_with(container_.marker) ? marker_size : 2 * max_varint_size;
    while (bytes.size() - end >= least) {
      const BlockFrame block = first_block(bytes.substr(end), container_.marker, request_.limits.max_record_size, true);
      if (block.whole.empty()) break;
      end += block.whole.size();
    }
    return {start, end};
  }

  std::unique_ptr<ChunkDecoder> make_chunk_decoder() const override {
    return std::make_unique<AvroChunkDecoder>(container_, request_);
  }
  std::string learnt() const override { return header_bytes_; }
  void resume(std::string_view learnt) override { frame(learnt, More::none); }
  const std::vector<std::string>* header() const override { return &container_.record->names; }

 private:
  // Returns its size, or 0 if the bytes hold no whole header.
  size_t read_header(std::string_view bytes) {
    if (!magic.starts_with(bytes.substr(0, magic.size()))) {
      throw Error::failure(fmt::format("{} is not an Avro container file", name_),
                           "It does not start with 'Obj'. If it has another format, set that.");
    }
    if (bytes.size() < magic.size()) return 0;
    const Step bytes_type{.written = Kind::bytes, .read = Kind::bytes};
    const Step map_type{.written = Kind::map, .read = Kind::map, .children = {&bytes_type}};
    DatumReader reader;
    reader.start_block(bytes, Limits());
    const char* end = reader.skip(map_type, bytes.data() + magic.size());
    const size_t size = end == nullptr ? SIZE_MAX : static_cast<size_t>(end - bytes.data()) + marker_size;
    if (size > bytes.size()) return 0;

    Arena arena;
    Value metadata;
    reader.read(map_type, bytes.data() + magic.size(), metadata, arena);
    container_.marker = bytes.substr(size - marker_size, marker_size);
    if (const Value codec = member(metadata, codec_key); !codec.is_null()) find_codec(codec.bytes());
    const Value schema = member(metadata, schema_key);
    container_.use_schema(schema.is_null() ? "" : schema.bytes(), reader_schema_, request_, name_);
    header_bytes_ = bytes.substr(0, size);
    return size;
  }

  void find_codec(std::string_view name) {
    const auto* found = std::ranges::find(codecs, name, &Codec::name);
    if (found == std::end(codecs)) {
      throw Error::failure(fmt::format("{} is compressed with the unknown codec {:?}", name_, name.substr(0, 40)),
                           "Write it with deflate, snappy, zstandard, bzip2 or xz.");
    }
    container_.compression = found->compression;
  }

  std::string reader_schema_;
  const DecodeRequest& request_;
  std::string name_;
  std::string header_bytes_;
  Container container_;
};

}  // namespace
}  // namespace avro

std::unique_ptr<FileDecoder> open_avro(const FormatOptions& options, const DecodeRequest& request,
                                       const std::string& file_name) {
  return std::make_unique<avro::AvroFileDecoder>(options, request, file_name);
}

// The size of the writer's schema, a space, that schema, and the reader's if there is one.
std::unique_ptr<RowLayout> make_avro_layout(std::string_view details) {
  const size_t size = std::stoul(std::string(details.substr(0, details.find(' '))));
  details.remove_prefix(details.find(' ') + 1);
  const avro::Schema writer(details.substr(0, size));
  if (details.size() == size) return std::make_unique<avro::AvroLayout>(writer, writer);
  return std::make_unique<avro::AvroLayout>(writer, avro::Schema(details.substr(size)));
}

std::unique_ptr<ChunkDecoder> avro_datum_decoder(std::string_view schema, std::string_view reader_schema,
                                                 const DecodeRequest& request, const std::string& name) {
  avro::Container container;
  container.use_schema(schema, reader_schema, request, name);
  return std::make_unique<avro::AvroDatumDecoder>(std::move(container), request);
}

void check_avro_schema(std::string_view json) {
  try {
    const avro::Schema schema(json);
    const avro::Resolution with_itself(schema, schema);
  } catch (const Error& error) {
    throw Error::authoring(fmt::format("The Avro schema is not valid: {}", error.diagnostic().message));
  }
}

}  // namespace penstock
