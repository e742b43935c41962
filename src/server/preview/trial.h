#pragma once

#include <deque>
#include <string>
#include <vector>

#include "flow/row_recorder.h"
#include "flow/wiring.h"
#include "server/preview/outline.h"

namespace penstock::server::preview {

// A draft as a worker has opened it.
struct OpenDraft {
  flow::Flow flow;
  Outline outline;

  // The flow with only these stages and their errors. It need have no input or output.
  flow::Flow part(const Outline::Indexes& stages) const;
};

// Gives an error to each input and step that uses a parameter with no value, as its name stands in for that meanwhile.
void refuse_unset_parameters(flow::Flow& flow);

// The first rows that pass a point of a plan.
struct Capture {
  size_t limit = 0;
  std::vector<flow::RecordedRow> rows;
  size_t bytes = 0;
  uint64_t count = 0;  // Of all that passed.
  bool has_times = false;
};

// A flow that is lowered as far as it is sound, to be looked at or run with none of its outputs.
class Trial {
 public:
  // Throws only for a fault of the whole flow, such as a cycle.
  explicit Trial(flow::Flow lowered);
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  // Null unless it and all before it are sound.
  const flow::LoweredStage* find(const std::string& name) const;
  // The output that `stage` or `stage.output` names, which a sound stage reads.
  const flow::StageOutput& output_of(const std::string& source) const;
  Plan& plan() { return assembly.job.plan; }

  // These give what `run` will fill, which lasts as long as the trial.
  Capture& capture(NodeId node, const RowShape& fields, const RowShape& attributes, size_t limit);
  Capture& capture(const flow::StageOutput& rows, size_t limit);
  Capture& capture_written(const flow::LoweredStage& output, size_t limit);

  // Throws what a job of this flow would, and leaves the plan fit only to be shown.
  void optimise_for_show();
  // Once, with each input as if it ended; so the sources of live ones must have been replaced.
  RunReport run(const std::string& spill_folder);

  flow::Flow flow;
  flow::Assembly assembly;
  std::vector<flow::LoweredStage> stages;  // By StageId.

 private:
  std::unique_ptr<Sink> make_sink(NodeId node, const RowShape& attributes, size_t limit);

  StageId own_stage_ = 0;
  std::deque<Capture> captures_;
};

}  // namespace penstock::server::preview
