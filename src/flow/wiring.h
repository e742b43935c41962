#pragma once

#include <vector>

#include "flow/lowering.h"

namespace penstock::flow {

struct StageOutput : sql::NamedRelation {
  RowShape attributes;
  bool needs_reader = true;  // A side output does not.
};

struct LoweredStage {
  const StageSpec* spec = nullptr;
  std::vector<StageOutput> outputs;  // None if it has an error.
};

// Adds each stage to the plan after those that it reads, and returns them by StageId. A stage's error is added to the
// flow's, and leaves out the stages after it. Throws for a cycle.
std::vector<LoweredStage> lower_stages(Flow& flow, Assembly& assembly);

}  // namespace penstock::flow
