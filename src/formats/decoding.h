#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "data/batch.h"
#include "plan/nodes.h"

namespace penstock {

// What a scan wants of its input.
struct DecodeRequest {
  std::vector<Scan::Field> fields;  // No attributes among them.
  ColumnId row = 0;
  size_t plan_width = 0;
  Row batch_size = 0;
  Time row_time = 0;
  Limits limits;
};

// Where decoders put rows. One serves a thread for all its files.
class DecodeTarget {
 public:
  explicit DecodeTarget(const DecodeRequest& request);
  virtual ~DecodeTarget() = default;

  // Rows that start at `first_byte` and after it have positions from `position` on.
  void start_chunk(const char* first_byte, Position position) {
    chunk_ = first_byte;
    chunk_position_ = position;
  }
  // Must be called before the chunk's bytes go away.
  void flush();

  Arena& arena() { return builder_.arena(); }
  // Of the row being decoded, by its index in the request. Set each, then call `end_row`.
  Value& field(size_t index) { return builder_.cell(index + 1); }
  // `raw` is a raw row whose bytes lie in the chunk.
  void end_row(Value raw) {
    if (raw.bytes().size() > max_record_size_) [[unlikely]] refuse_long_record(raw.bytes());
    builder_.cell(0) = raw;
    builder_.end_row(row_time_, position_of(raw.bytes().data()));
    if (builder_.full()) flush();
  }

  // `raw` lies in the chunk.
  virtual void reject(std::string_view raw, std::string_view reason) = 0;
  virtual void skip_empty_row() = 0;
  // Some row has a field of this name. Used to suggest a name for one that no row has.
  void note_name(std::string_view name);

  const std::set<std::string, std::less<>>& names() const { return names_; }
  // For each requested field, whether some row had it.
  const std::vector<bool>& fields_seen() const { return fields_seen_; }

 protected:
  virtual void emit(Batch& batch) = 0;
  [[noreturn]] virtual void refuse_long_record(std::string_view raw) = 0;
  Position position_of(const char* byte) const { return chunk_position_ + static_cast<Position>(byte - chunk_); }

 private:
  const DecodeRequest& request_;
  BatchBuilder builder_;
  Time row_time_;
  size_t max_record_size_;
  const char* chunk_ = nullptr;
  Position chunk_position_ = 0;
  std::set<std::string, std::less<>> names_;
  std::vector<bool> fields_seen_;
};

// Decodes a file's chunks on one thread, in any order.
class ChunkDecoder {
 public:
  virtual ~ChunkDecoder() = default;
  // `records` is what a Frame marked out, followed by a NUL and padding. A bad record is rejected, never thrown.
  virtual void decode(std::string_view records, DecodeTarget& target) = 0;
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
    too_long,  // More follows, but no record may be longer than these bytes.
    none,      // The frame must reach their end.
  };

  virtual ~FileDecoder() = default;
  // Called in file order with the bytes that no frame has passed yet, followed by a NUL and padding. An empty frame
  // at 0 asks for more. Throws if the file as a whole cannot be read.
  virtual Frame frame(std::string_view bytes, More more) = 0;
  // After the first frame that holds records. May be called while another thread frames.
  virtual std::unique_ptr<ChunkDecoder> make_chunk_decoder() const = 0;

  // Once framing is over: the fields that the file's header names, if it has one, and what the user should know.
  virtual const std::vector<std::string>* header() const { return nullptr; }
  virtual std::vector<Diagnostic> warnings() const { return {}; }
};

// The length of the byte-order mark that a file starts with. Throws if that shows it not to be UTF-8.
size_t skip_byte_order_mark(std::string_view start, const std::string& file_name);

inline constexpr std::string_view not_utf8 = "it is not valid UTF-8; save the file in that encoding";

}  // namespace penstock
