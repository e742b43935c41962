#pragma once

#include <functional>
#include <memory>

#include "base/text.h"
#include "connectors/file/file_rows.h"
#include "formats/streams/input_stream.h"

namespace penstock {

// Whole records of a growing file.
struct GrowingPiece {
  Chunk chunk;
  uint64_t first_line = 0;
  FileLabel label;
  PartitionId partition = 0;
  std::shared_ptr<const ChunkCutter> cutter;
};

// Cuts a file or pipe into whole records while it is being written, and never waits. For one thread at a time.
class GrowingFile {
 public:
  // The file and the scan outlive it. A stream must return 0 instead of waiting. `may_grow` is as InputStream has it.
  GrowingFile(File& file, bool is_stream, const FileLabel& label, const FormatOptions& options, FileScan& scan,
              std::function<bool()> may_grow);

  // Before the first piece.
  void resume(const CutPoint& point, uint64_t line);
  // Sets the chunk, its line and its cutter. False if there is no whole record for now.
  bool next(GrowingPiece& piece);

  bool ended() const { return ended_; }
  CutPoint reached() const { return cutter_->reached(); }
  uint64_t line() const { return line_; }
  uint64_t bytes_taken() const { return stream_.bytes_taken(); }
  // Whether `next` should be called again soon, even if the file does not grow.
  bool is_untried() const { return is_untried_; }
  bool has_unfinished() const { return !trim(cutter_->unfinished()).empty(); }
  bool is_at_start() const { return cutter_->offset() == 0; }

 private:
  bool cut(GrowingPiece& piece, FileDecoder::More more);

  FileScan& scan_;
  InputStream stream_;
  std::shared_ptr<ChunkCutter> cutter_;
  uint64_t line_ = 1;
  Duration last_growth_ = 0;
  bool is_untried_ = false;  // The unfinished bytes may hold whole records.
  bool noted_ = false;
  bool ended_ = false;
};

// Reads the pieces that `claim` fills.
std::unique_ptr<Reader> make_growing_reader(FileScan& scan, std::function<bool(GrowingPiece&)> claim);

}  // namespace penstock
