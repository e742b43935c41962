#pragma once

#include <memory>
#include <optional>

#include "connectors/file/file_rows.h"
#include "connectors/file/input_files.h"
#include "formats/chunk_cutter.h"
#include "formats/streams/input_stream.h"

namespace penstock {

// A file that threads are reading. Offsets count the bytes that its decoder sees, or the rows of a table.
struct OpenFile {
  OpenFile(const InputFile& listed, Position first, const FormatOptions& options, const DecodeRequest& request,
           Surroundings& surroundings);

  Position position_at(uint64_t offset) const { return start + (offset << position_bits(*input.format)); }
  uint64_t offset_of(Position position) const { return (position - start) >> position_bits(*input.format); }
  // Notes that a thread has taken the next piece.
  void claim(uint64_t size);

  const InputFile& input;
  Position start;
  OwnedValue name;
  std::unique_ptr<File> file;
  std::optional<InputStream> stream;  // If it can be read only from start to end.
  // It has one of these two.
  std::optional<ChunkCutter> cutter;
  std::unique_ptr<TableDecoder> table;

  uint64_t claimed = 0;
  uint32_t claimed_chunks = 0;
  uint64_t progress = 0;   // In the file's own bytes.
  uint64_t next_line = 1;  // Of a stream.
};

}  // namespace penstock
