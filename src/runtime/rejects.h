#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/nested.h"
#include "plan/plan.h"
#include "runtime/job.h"
#include "runtime/reject_file.h"
#include "runtime/replay_note.h"

namespace penstock {

struct Reject {
  StageId stage = 0;
  std::string reason;
  Position position = 0;
  std::optional<uint64_t> line;
  std::optional<std::string> raw;  // The input record, if the row still was one.
  std::string row;                 // Its fields as a JSON object, if it had any beyond that.
  std::optional<ReplayNote> note;  // If it can be replayed. The store adds what the plan says.
  std::optional<Edge> edge;        // Where it was refused, unless that was its input.

  // Fills `raw` and `row` from the columns of a row. Past a mask, raw rows are shown only without `masked_names`.
  void keep(std::span<const Field> fields, bool past_mask, std::span<const std::string> masked_names);
};

// Keeps a run's rejected rows, as JSON Lines that only their owner can read. For one thread at a time.
class RejectStore {
 public:
  RejectStore(const Job& job, const RunOptions& options, Surroundings& surroundings);

  // After the inputs are open. With a path in the options, creates its file at once; otherwise at the first row.
  void open();
  // Returns where the row came from.
  Origin add(const Reject& reject);
  uint64_t count() const { return count_; }
  void count_earlier(uint64_t rows) { count_ += rows; }
  const std::vector<RejectGroup>& groups() const { return groups_; }
  RejectFile& file() { return *file_; }
  void close();
  void report(RunReport& report) const;

 private:
  const Job& job_;
  const RunOptions& options_;
  Surroundings& surroundings_;
  bool is_named_;
  std::unique_ptr<RejectFile> file_;
  bool is_kept_ = false;
  uint64_t count_ = 0;
  std::vector<uint64_t> count_by_stage_;
  std::vector<RejectGroup> groups_;
  Buffer line_;
  NoteWriter notes_{job_, options_};
};

}  // namespace penstock
