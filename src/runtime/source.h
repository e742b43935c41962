#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/file_system.h"
#include "formats/decoding.h"

namespace penstock {

// What connectors may use of the run.
struct Surroundings {
  FileSystem& files;
  Time start = 0;
  std::string spill_folder;
  std::string run_id;  // Unique, and ordered by the time of the run.
  // Resolved paths, so that one of the run's files cannot replace another.
  std::set<std::string> paths_read;
  std::set<std::string> paths_written;

  // Throws if the run writes this file already.
  void claim_output(const std::string& path);
};

// Takes what a reader reads.
class ReadOutput {
 public:
  virtual ~ReadOutput() = default;
  virtual void emit(const Batch& batch) = 0;
  // A record that could not be decoded.
  virtual void reject_record(Position position, std::string_view raw, std::string_view reason) = 0;
  virtual void skip_empty_row() = 0;
};

// One thread's way into a source. Its rows count as coming in the order of the claims.
class Reader {
 public:
  virtual ~Reader() = default;
  // Takes the next piece of the source; false if there is none. A source's readers call it one at a time.
  virtual bool claim() = 0;
  // Reads the piece that was claimed, while other readers read theirs. Every claim is followed by one call.
  virtual void read(ReadOutput& output) = 0;
  // The line of a row in the piece being read, for sources that cannot tell it later.
  virtual std::optional<uint64_t> line_of(Position /*position*/) { return std::nullopt; }
};

// Where a row came from, for people.
struct Origin {
  std::string source;
  uint64_t offset = 0;
  std::optional<uint64_t> line;
};

struct Progress {
  uint64_t bytes_read = 0;
  std::optional<uint64_t> bytes_in_all;
};

// One of a job's inputs. Making one touches nothing outside the process.
class Source {
 public:
  virtual ~Source() = default;
  // Finds the input, and throws if it is not there. Comes before any output is touched.
  virtual void open(const Scan& scan, DecodeRequest request, Surroundings& surroundings) = 0;
  virtual std::unique_ptr<Reader> make_reader() = 0;
  // Any thread may ask at any time.
  virtual Progress progress() const = 0;
  // Called by one thread at a time.
  virtual Origin locate(Position position) = 0;

  // These are for after the last reader is gone.
  virtual std::vector<Diagnostic> warnings() const = 0;
  // The fields that the input says its rows have, even if it has no rows.
  virtual std::vector<std::string> header() const = 0;
};

}  // namespace penstock
