#pragma once

#include <memory>
#include <string>
#include <vector>

#include "flow/lowering.h"
#include "runtime/replay_note.h"

namespace penstock::rejects {

// A raw row that has a record's fields, and is a view of its bytes.
Value raw_row_of(Value record);

// Decodes single records of files and messages as their notes say. For one thread.
class RecordDecoder {
 public:
  // `decoding` is what the flow now says of their input. Both outlive the decoder.
  RecordDecoder(const flow::InputDecoding& decoding, const DecodeRequest& request)
      : decoding_(decoding), request_(request) {}

  // Gives the target the record's rows, or rejects it, and flushes.
  void decode(std::string_view raw, const ReplayNote& note, DecodeTarget& target);

 private:
  // Returns the bytes in UTF-8, if the input's encoding makes them so, padded and followed by a NUL.
  std::string_view prepare(std::string_view raw, bool is_text);
  void decode_typed(std::string_view json, Value types, DecodeTarget& target);
  void decode_text(std::string_view text, DecodeTarget& target);
  ChunkDecoder& decoder_for(const RecordFormat& format);

  const flow::InputDecoding& decoding_;
  const DecodeRequest& request_;
  Buffer bytes_;
  RecordFormat format_;
  std::unique_ptr<ChunkDecoder> decoder_;
};

}  // namespace penstock::rejects
