#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "data/json_text.h"
#include "data/row_assembler.h"
#include "formats/chunk_cutter.h"
#include "formats/format.h"

namespace penstock {

// All that decoding a file gave.
struct Decoded {
  std::vector<std::string> rows;     // Whole, as JSON.
  std::vector<std::string> fields;   // Each row's `a` and `b`, as JSON with a space after each.
  std::vector<std::string> rejects;  // Their raw bytes.
  size_t empty_rows = 0;
  bool failed = false;

  bool operator==(const Decoded&) const = default;
};

class CollectingTarget final : public DecodeTarget {
 public:
  using DecodeTarget::DecodeTarget;

  void reject_at(Position /*position*/, std::string_view raw, std::string_view /*reason*/) override {
    decoded.rejects.emplace_back(raw);
  }
  void skip_empty_row() override { ++decoded.empty_rows; }

  Decoded decoded;

 protected:
  void emit(Batch& batch) override {
    for (const Row row : batch.rows) {
      Buffer text;
      encoder_->encode(batch, row, text);
      decoded.rows.emplace_back(text.view().substr(0, text.size() - 1));
      text.clear();
      for (const ColumnId field : {1, 2}) {
        append_json(text, batch.columns[field][row]);
        text.put(' ');
      }
      decoded.fields.emplace_back(text.view());
    }
  }
  void refuse_long_record(Position /*position*/) override { throw Error::failure("too long"); }

 private:
  std::unique_ptr<RowEncoder> encoder_ = find_format("json")->output({})->make_row_encoder({{.column = 0}});
};

// Decodes `file` as it would be read in chunks of `chunk_size` bytes.
inline Decoded decode_all(std::string_view format, std::string_view file, size_t chunk_size) {
  const DecodeRequest request{.fields = {{1, {.name = "a"}}, {2, {.name = "b"}}}, .plan_width = 3, .batch_size = 3};
  CollectingTarget target(request);
  try {
    ChunkCutter cutter(find_format(format)->open({}, request, "file"), "file", request.limits.max_record_size);
    std::unique_ptr<ChunkDecoder> decoder;
    Chunk chunk;
    for (uint32_t turn = 0; turn == 0 || !file.empty(); ++turn) {
      chunk.clear();
      char* start = chunk.room(std::min(chunk_size, file.size()));
      chunk.commit(start + file.copy(start, chunk_size));
      file.remove_prefix(chunk.size());
      cutter.cut(chunk, turn, file.empty());
      if (chunk.records.empty()) continue;
      if (!decoder) decoder = cutter.decoder().make_chunk_decoder();
      target.start_chunk(chunk.records.data(), chunk.offset);
      decoder->decode(chunk.records, target);
      target.flush();
    }
  } catch (const Error&) {
    return {.failed = true};
  }
  return target.decoded;
}

}  // namespace penstock
