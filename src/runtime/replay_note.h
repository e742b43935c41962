#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plan/branches.h"
#include "runtime/job.h"

namespace penstock {

struct Reject;

// What a line of the rejects holds under `replay`: all that it takes to run its record through a flow again.
struct ReplayNote {
  std::string id;  // The same in each line about one record.
  std::string input;
  RecordFormat format;
  OwnedValue types;  // Of a decoded row that is kept as JSON: see `types_lost_in_json`.
  Time time = 0;
  OwnedValue attributes;     // A record, by `attribute_key`.
  Branches::Names branches;  // Those that missed the record; none for all.
  bool shared = false;       // It had become several rows, of which others may have been written.

  // None if `json` is no note.
  static std::optional<ReplayNote> read(Value json);
};

// The formats of a decoded row of Avro or Parquet. The second has only the fields that its flow read.
inline constexpr std::string_view typed_json = "typed json";
inline constexpr std::string_view partial_json = "partial json";

// These say what is known where a row is rejected. None if it cannot be replayed.
std::optional<ReplayNote> note_of_record(const RecordFacts& facts);
// `scanned` is the scan's batch that the row came in.
std::optional<ReplayNote> note_of_row(const Node& scan, const Batch& scanned, Position position, Value original);

// Completes notes from the plan, and writes them.
class NoteWriter {
 public:
  NoteWriter(const Job& job, const RunOptions& options) : job_(job), options_(options) {}

  // Adds a member to the JSON object that `line` has begun.
  void append(Buffer& line, const Reject& reject, const Origin& origin);

 private:
  const Job& job_;
  const RunOptions& options_;
  std::map<NodeId, Branches> branches_;
};

}  // namespace penstock
