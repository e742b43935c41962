#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "data/batch.h"
#include "data/row_layout.h"
#include "plan/nodes.h"

namespace penstock {

// What a scan wants of its input.
struct DecodeRequest {
  std::vector<Scan::Field> fields;  // No attributes among them.
  ColumnId row = 0;
  bool whole_row = true;  // If not, only `fields` are used, and a raw row need have no others.
  size_t plan_width = 0;
  Row batch_size = 0;
  Time row_time = 0;
  Limits limits;
};

inline constexpr size_t no_such_column = SIZE_MAX;

// For each requested field, its place among the names in a file's header. Throws if one is missing or repeated that
// must not be.
std::vector<size_t> match_columns(const DecodeRequest& request, const std::vector<std::string>& names,
                                  const std::string& file_name);

// A compressed block may have more rows than bytes, so each byte of a binary format has this many bits of positions.
inline constexpr int block_position_bits = 12;

// Where decoders put rows. One serves a thread for all its files.
class DecodeTarget {
 public:
  explicit DecodeTarget(const DecodeRequest& request);
  virtual ~DecodeTarget() = default;

  // Rows that start at `first_byte` and after it have positions from `position` on.
  void start_chunk(const char* first_byte, Position position, int bits_per_byte = 0) {
    chunk_ = first_byte;
    bits_per_byte_ = bits_per_byte;
    chunk_position_ = position;
  }
  Position position_of(const char* byte) const {
    return chunk_position_ + (static_cast<Position>(byte - chunk_) << bits_per_byte_);
  }
  // For the rows that follow, instead of the request's.
  void set_row_time(Time time) { row_time_ = time; }
  // Must be called before the chunk's bytes go away.
  void flush();

  Arena& arena() { return builder_.arena(); }
  // Of the row being decoded, by its index in the request. Set each, then call `end_row`.
  Value& field(size_t index) { return builder_.cell(index + 1); }
  // Sets them all from a row's values, by the places that `match_columns` gave.
  void set_fields(std::span<const size_t> places, std::span<const Value> values) {
    for (size_t i = 0; i < places.size(); ++i)
      field(i) = places[i] == no_such_column ? Value::absent() : values[places[i]];
  }
  // `raw` is a raw row whose bytes lie in the chunk.
  void end_row(Value raw) { end_row_at(position_of(raw.bytes().data()), raw); }
  // For one whose bytes lie elsewhere. They must last until the next flush.
  void end_row_at(Position position, Value raw) {
    if (raw.bytes().size() > max_record_size_) [[unlikely]]
      return refuse_long_record(position);
    builder_.cell(0) = raw;
    builder_.end_row(row_time_, position);
    if (builder_.full()) flush();
  }

  // `raw` lies in the chunk.
  void reject(std::string_view raw, std::string_view reason) { reject_at(position_of(raw.data()), raw, reason); }
  virtual void reject_at(Position position, std::string_view raw, std::string_view reason) = 0;
  virtual void skip_empty_row() = 0;
  // Some row has a field of this name. Used to suggest a name for one that no row has.
  void note_name(std::string_view name);

  const std::set<std::string, std::less<>>& names() const { return names_; }
  // For each requested field, whether some row had it.
  const std::vector<bool>& fields_seen() const { return fields_seen_; }

 protected:
  virtual void emit(Batch& batch) = 0;
  // Throws or rejects it.
  virtual void refuse_long_record(Position position) = 0;

 private:
  const DecodeRequest& request_;
  BatchBuilder builder_;
  Time row_time_;
  size_t max_record_size_;
  const char* chunk_ = nullptr;
  Position chunk_position_ = 0;
  int bits_per_byte_ = 0;
  std::set<std::string, std::less<>> names_;
  std::vector<bool> fields_seen_;
};

// Decodes a file's chunks on one thread, in any order.
class ChunkDecoder {
 public:
  virtual ~ChunkDecoder() = default;
  // `records` is what a Frame marked out, followed by a NUL and padding. A bad record is rejected, never thrown.
  virtual void decode(std::string_view records, DecodeTarget& target) = 0;
  // That of the records which it rejects. With no name, they cannot be replayed.
  virtual RecordFormat format() const { return {}; }
};

// The whole records among some bytes. What lies before `start`, such as a header, has been dealt with.
struct Frame {
  size_t start = 0;
  size_t end = 0;
};

// Cuts one file into chunks that threads can decode apart. Rows never depend on where the cuts fall.
class FileDecoder {
 public:
  enum class More : uint8_t {
    follows,
    paused,    // More may follow, but not soon: the frame should hold every record that is whole.
    too_long,  // More follows, but no record may be longer than these bytes.
    none,      // The frame must reach their end.
  };

  static bool can_wait(More more) { return more == More::follows || more == More::paused; }

  virtual ~FileDecoder() = default;
  // Called in file order with the bytes that no frame has passed yet, followed by a NUL and padding. An empty frame
  // at 0 asks for more. Throws if the file as a whole cannot be read.
  virtual Frame frame(std::string_view bytes, More more) = 0;
  // After the first frame that holds records. May be called while another thread frames.
  virtual std::unique_ptr<ChunkDecoder> make_chunk_decoder() const = 0;

  // What it has learnt from the start of the file, once a frame has passed any bytes. Later versions must read it.
  virtual std::string learnt() const = 0;
  // Makes a new decoder go on from the end of any frame of one that had learnt this, which is padded.
  virtual void resume(std::string_view learnt) = 0;

  // Once framing is over: the fields that the file's header names, if it has one, and what the user should know.
  virtual const std::vector<std::string>* header() const { return nullptr; }
  virtual std::vector<Diagnostic> warnings() const { return {}; }
};

// Some rows of a table.
class TableSlice {
 public:
  virtual ~TableSlice() = default;
  virtual uint64_t rows() const = 0;
  // Gives them positions from `first` on, and flushes. Other threads may decode other slices meanwhile. Throws if the
  // file is damaged.
  virtual void decode(Position first, DecodeTarget& target) = 0;
};

// Reads a file that is not a series of records, but says itself where its rows lie. It outlives its slices.
class TableDecoder {
 public:
  virtual ~TableDecoder() = default;
  virtual const std::vector<std::string>& header() const = 0;
  virtual uint64_t rows() const = 0;
  // In the order of the rows; null after the last. For one thread at a time.
  virtual std::unique_ptr<TableSlice> next_slice() = 0;
  // Before the first slice: leaves out this many rows.
  virtual void skip(uint64_t rows) = 0;
};

// The length of the UTF-8 byte-order mark that a file starts with.
size_t skip_byte_order_mark(std::string_view start);

// Reasons to reject a record.
inline constexpr std::string_view not_utf8 = "it is not valid UTF-8; set the input's encoding, such as windows-1252";
std::string field_fault(std::string_view name, std::string_view fault);

}  // namespace penstock
