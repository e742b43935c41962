#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/preview/problems.h"
#include "server/preview/sample.h"
#include "server/preview/trial.h"

// openapi.yaml explains the members.
namespace penstock::server::preview {

// What a caller may see of rows that are ahead of a mask.
enum class Clearance : uint8_t {
  nothing,  // Nor any record as it arrived, whether or not there is a mask.
  fields,   // Their names and types.
  rows,
};

struct PreviewRequest {
  std::string stage;
  size_t limit = 0;
  bool refresh = false;
  Clearance clearance = Clearance::nothing;
  std::string draft_id;
};

struct RowSet {
  std::string name;
  Capture capture;  // Its rows give the fields even if they are withheld.
  bool is_withheld = false;
};

struct RejectedRow {
  std::string stage;
  std::string reason;
  std::optional<std::string> record;  // None if it is withheld.
};

struct UsedSample {
  std::string input;
  SampleInfo info;
  bool is_reference = false;
};

struct Preview {
  std::string_view status = "invalid";
  std::vector<RowSet> before;
  std::vector<RowSet> after;
  bool pairs_rows = false;
  std::vector<RejectedRow> rejects;
  uint64_t rejected = 0;
  uint64_t late = 0;
  std::vector<UsedSample> samples;
};

// If the stage itself is at fault, the rows before it are still given.
Preview preview_stage(const OpenDraft& draft, const PreviewRequest& request, const SampleStore& store,
                      Problems& problems);

}  // namespace penstock::server::preview
