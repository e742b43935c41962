#pragma once

#include <optional>
#include <vector>

#include "flow/compile.h"
#include "rejects/selection.h"

namespace penstock::rejects {

// Makes a flow bounded, and its outputs add to what other runs wrote. Comes before it is compiled for a Replay.
void prepare_for_replay(flow::Flow& flow);

// Runs rejected records through a flow, each in the place of its input and only to the outputs that missed it.
class Replay {
 public:
  // Chooses the records, and touches no input or output. The flow outlives it.
  Replay(flow::CompiledFlow& flow, const ReplayRequest& request, FileSystem& files);

  const std::string& path() const { return lines_.path(); }
  const Selection& selection() const { return selection_; }
  // Once, and only if there are records.
  RunReport run(RunOptions options);

 private:
  std::vector<Diagnostic> warn_of_combined_rows() const;
  bool may_have_shown_rows(const RunReport& report) const;

  flow::CompiledFlow& flow_;
  FileSystem& files_;
  RejectLines lines_;
  Ledger ledger_;
  Selection selection_;
};

}  // namespace penstock::rejects
