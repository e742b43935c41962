#include "connectors/messages/avro_input.h"

#include <absl/container/flat_hash_map.h>

#include <utility>

#include "connectors/messages/message.h"
#include "formats/avro/avro.h"
#include "formats/avro/container.h"

namespace penstock {
namespace {

class BareDatums final : public DocumentDecoder {
 public:
  explicit BareDatums(std::unique_ptr<ChunkDecoder> datum) : datum_(std::move(datum)) {}

  void decode(std::span<const std::string_view> documents, DecodeTarget& target) override {
    for (size_t i = 0; i < documents.size(); ++i) {
      start_document(target, i, documents[i]);
      datum_->decode(documents[i], target);
    }
  }

 private:
  std::unique_ptr<ChunkDecoder> datum_;
};

class FramedDatums final : public DocumentDecoder {
 public:
  FramedDatums(const PayloadFormat& format, const DecodeRequest& request, SchemaRegistry& registry,
               const std::vector<std::string_view>& headers)
      : format_(format), request_(request), registry_(registry), headers_(headers) {}

  void decode(std::span<const std::string_view> documents, DecodeTarget& target) override {
    for (size_t i = 0; i < documents.size(); ++i) {
      std::string_view datum = documents[i];
      start_document(target, i, datum);
      const MaybeBytes in_header = id_among(headers_[i]);
      const std::string_view id = schema_id_at(in_header.value_or(datum), format_.framing);
      if (!in_header) datum.remove_prefix(id.size());
      if (id.empty()) [[unlikely]] {
        target.reject(documents[i], "it has no schema id of the kind that 'framing' says");
        continue;
      }
      const Writer& writer = writer_for(id);
      if (!writer.decoder) [[unlikely]] {
        target.reject(documents[i], writer.problem);
      } else if (writer.is_unsized) [[unlikely]] {
        decode_unsized(i, datum, *writer.decoder, target);
      } else {
        writer.decoder->decode(datum, target);
      }
    }
  }

 private:
  // How to read what was written with one schema.
  struct Writer {
    std::unique_ptr<ChunkDecoder> decoder;
    bool is_unsized = false;
    std::string problem;
  };

  MaybeBytes id_among(std::string_view headers) const {
    MaybeBytes id;
    for (const MessageHeader& header : headers_of(headers)) {
      if (header.name == schema_id_header(format_.framing)) id = header.value;
    }
    return id;
  }

  const Writer& writer_for(std::string_view id) {
    if (const auto known = writers_.find(id); known != writers_.end()) [[likely]]
      return known->second;
    const SchemaRegistry::Found found = registry_.by_id(read_schema_id(id, format_.framing));
    if (!found) {
      unknown_.problem = found.error();
      return unknown_;
    }
    Writer& writer = writers_[id];
    try {
      writer.decoder = avro_datum_decoder(found->json, format_.reader_schema, request_, document_name);
      writer.is_unsized = is_sent_unsized(found->json, format_.framing);
    } catch (const Error& error) {
      writer.problem = reason_from(error);
    }
    return writer;
  }

  void decode_unsized(size_t index, std::string_view bytes, ChunkDecoder& decoder, DecodeTarget& target) {
    sized_.clear();
    avro::put_sized(sized_, bytes);
    if (sized_.size() > request_.limits.max_record_size) return target.reject(bytes, "it is over max_record_size");
    const std::string_view datum = target.arena().copy(sized_.view());
    start_document(target, index, datum);
    decoder.decode(datum, target);
  }

  const PayloadFormat& format_;
  const DecodeRequest& request_;
  SchemaRegistry& registry_;
  const std::vector<std::string_view>& headers_;
  absl::flat_hash_map<std::string, Writer> writers_;
  Writer unknown_;
  Buffer sized_;
};

}  // namespace

AvroInput::AvroInput(const PayloadFormat& format, const DecodeRequest& request, const Surroundings& surroundings)
    : format_(format), request_(request), bare_schema_(format.schema) {
  if (format.registry) registry_.emplace(*format.registry, surroundings);
  if (has_schema_id(format.framing)) return;
  if (registry_) bare_schema_ = registry_->require(format.subject, format.version).json;
  make_decoder({});
}

std::unique_ptr<DocumentDecoder> AvroInput::make_decoder(const std::vector<std::string_view>& headers) {
  if (registry_ && has_schema_id(format_.framing)) {
    return std::make_unique<FramedDatums>(format_, request_, *registry_, headers);
  }
  return std::make_unique<BareDatums>(
      avro_datum_decoder(bare_schema_, format_.reader_schema, request_, "the messages"));
}

}  // namespace penstock
