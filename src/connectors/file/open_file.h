#pragma once

#include <atomic>
#include <memory>
#include <optional>

#include "connectors/file/file_history.h"
#include "connectors/file/file_rows.h"
#include "formats/streams/input_stream.h"

namespace penstock {

// A file to read, from the offset in its record.
struct FileTask {
  InputFile input;
  FileRecord record;
  bool keeps_positions = false;  // It was half read, so that its record has its start.
  bool is_known_bad = false;     // Its failure has been rejected before.
};

// A file that threads are reading.
struct OpenFile {
  OpenFile(FileTask task, Position start);

  // Goes to the record's offset, and completes the record if it is to be kept.
  void open(const FormatOptions& options, FileScan& scan, bool is_recorded);
  // Notes that a thread has taken the next piece.
  void claim(uint64_t size);
  // While no thread reads it.
  FileRecord record_so_far() const;

  InputFile input;
  FileRecord record;
  FileLabel label;
  bool is_known_bad;
  std::unique_ptr<File> file;
  std::optional<InputStream> stream;  // If it can be read only from start to end.
  // Once open, it has one of these two.
  std::optional<ChunkCutter> cutter;
  std::unique_ptr<TableDecoder> table;

  uint64_t claimed = 0;
  uint32_t claimed_chunks = 0;
  bool is_all_claimed = false;
  uint64_t progress = 0;   // In the file's own bytes.
  uint64_t next_line = 1;  // Of a stream.
  std::atomic<bool> has_failed = false;
  std::atomic<bool> has_gaps = false;

 private:
  void open_records(const FormatOptions& options, FileScan& scan);
  void open_table(FileScan& scan);
  CutPoint relearn(const FormatOptions& options, FileScan& scan);

  bool is_open_ = false;
};

}  // namespace penstock
