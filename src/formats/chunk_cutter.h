#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "base/buffer.h"
#include "formats/decoding.h"

namespace penstock {

// Bytes of a file, with room before them for the unfinished record that the chunk before ended in.
class Chunk {
 public:
  // Returns where `count` bytes are to be read, after those that it has.
  char* room(size_t count) { return bytes_.room(count); }
  void commit(const char* end) { bytes_.commit(end); }
  void clear() { bytes_.resize(headroom); }
  size_t size() const { return bytes_.size() - headroom; }

  // Set by cutting: the whole records, followed by a NUL, and their offset in the file.
  std::string_view records;
  std::string_view skipped;  // What the decoder passed over before them.
  uint64_t offset = 0;

 private:
  friend class ChunkCutter;
  static constexpr size_t headroom = size_t{16} << 10;

  Buffer bytes_;
  Buffer joined_;  // Holds the records instead when the unfinished one was long.
};

// The end of a record, from which a file can be read on.
struct CutPoint {
  uint64_t offset = 0;
  std::string learnt;  // By the decoder, from the bytes before it.
};

// Cuts one file's consecutive chunks at the ends of records. Threads read their chunks at once, and take turns only
// for the cut, which for most files looks at a few bytes.
class ChunkCutter {
 public:
  ChunkCutter(std::unique_ptr<FileDecoder> decoder, std::string file_name, size_t max_record_size);

  // Waits until the chunks before number `turn` are cut. After a failure, later chunks come out empty.
  void cut(Chunk& chunk, uint32_t turn, bool last);
  // For a chunk that could not be read.
  void give_up();
  // For a file that one thread reads as it grows. More bytes may come after any `more`.
  void cut_next(Chunk& chunk, FileDecoder::More more);

  // The rest is for while no chunk is being cut.

  // Before the first chunk, which must then start at this point.
  void resume(const CutPoint& point);
  // The end of the last whole record.
  CutPoint reached() const;
  std::string_view unfinished() const { return unfinished_.view(); }
  uint64_t offset() const { return unfinished_offset_; }

  // Whether the last chunk has been cut.
  bool finished() const { return finished_; }
  const FileDecoder& decoder() const { return *decoder_; }

 private:
  static constexpr uint32_t failed = UINT32_MAX;

  std::unique_ptr<FileDecoder> decoder_;
  std::string file_name_;
  size_t max_record_size_;
  std::atomic<uint32_t> turn_ = 0;
  Buffer unfinished_;
  uint64_t unfinished_offset_ = 0;
  size_t size_when_last_tried_ = 0;
  bool resumed_ = false;
  std::atomic<bool> finished_ = false;
};

// `unit` is what the offset counts.
Error long_record_error(std::string_view unit, uint64_t offset, const std::string& file_name, size_t limit);

}  // namespace penstock
