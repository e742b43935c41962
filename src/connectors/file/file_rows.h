#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "formats/chunk_cutter.h"
#include "formats/field_census.h"
#include "formats/format.h"
#include "runtime/source.h"

namespace penstock {

// How many bits of a position lie below the offset.
inline int position_bits(const Format& format) {
  return format.is_text || format.open_table != nullptr ? 0 : block_position_bits;
}

// What a row can tell of the file that it is from. Offsets count the bytes that a decoder sees, or the rows of a table.
struct FileLabel {
  Position position_at(uint64_t offset) const { return start + (offset << position_bits(*format)); }
  uint64_t offset_of(Position position) const { return (position - start) >> position_bits(*format); }

  std::string name;
  const Format* format = nullptr;
  Time modified = 0;
  Position start = 0;
};

// What an input's readers have seen of its fields. Any thread may add to it.
class FieldNotes {
 public:
  void note_file(const std::vector<std::string>* header, const std::vector<Diagnostic>& warnings);
  void note_rows(const DecodeTarget& target);

  // Fields that no row had are named only if `read_all`.
  std::vector<Diagnostic> warnings(const DecodeRequest& request, bool read_all) const;
  const std::vector<std::string>& header() const { return header_; }

 private:
  std::mutex mutex_;
  FieldCensus census_;
  std::vector<std::string> header_;
  std::vector<Diagnostic> file_warnings_;
};

// What a source of files is opened with, and shares with its readers.
struct FileScan {
  // With the default batch size a chunk is 256 KiB, which stays in a core's cache with all that is made from it.
  size_t chunk_size() const { return size_t{request.batch_size} * 128; }
  Position first_position() const { return Position{scan.input} << position_offset_bits; }
  // The time for rows claimed now. It never steps back.
  Time arrival();

  const Scan& scan;
  DecodeRequest request;
  Surroundings& surroundings;
  FieldNotes notes;
  Time last_arrival = 0;
};

// The part of a reader that turns pieces of files into batches.
class FileRows : public DecodeTarget {
 public:
  explicit FileRows(FileScan& scan) : DecodeTarget(scan.request), scan_(scan) {}
  FileRows(const FileRows&) = delete;
  FileRows& operator=(const FileRows&) = delete;
  ~FileRows() override;

  void set_arrival(Time time) { set_row_time(arrival_ = time); }
  // Both outlive the piece.
  void start_piece(const FileLabel& label, ReadOutput& output);
  // The decoder of its file is kept from chunk to chunk, until `leave_file`.
  void decode(const Chunk& chunk, const FileDecoder& file);
  void leave_file() { decoder_.reset(); }
  // Of a row in a chunk that starts on `first_line`.
  std::optional<uint64_t> line_in(const Chunk& chunk, uint64_t first_line, Position position) const;
  // After an Error: whether it came from the rows' receiver, not from the file.
  bool output_failed() const { return in_output_; }

  void reject_at(Position position, std::string_view raw, std::string_view reason) override;
  void skip_empty_row() override { output_->skip_empty_row(); }

 protected:
  void emit(Batch& batch) override;
  void refuse_long_record(Position position) override { throw long_record(position); }
  Error long_record(Position position) const;
  // For rows that could not be read at all.
  void reject_unread(Position position, std::string_view reason);

 private:
  Column attribute(Attribute which, const Batch& batch) const;

  FileScan& scan_;
  const FileLabel* label_ = nullptr;
  Buffer name_;  // The label's, padded.
  ReadOutput* output_ = nullptr;
  std::unique_ptr<ChunkDecoder> decoder_;
  Time arrival_ = 0;
  bool any_rows_ = false;
  bool in_output_ = false;
};

uint64_t count_lines(std::string_view padded_text);

}  // namespace penstock
