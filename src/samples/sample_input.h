#pragma once

#include <string>

#include "flow/stage_type.h"
#include "samples/samples.h"

namespace penstock {

// Lowers an input stage whose rows are samples. It is bounded, so that its job keeps no state; if it has a rate, each
// read waits until its rows are due, and a request to stop is its end. The job should have one thread.
flow::StageType::Lower sample_input(const std::string& kind, const SampleOptions& options);

}  // namespace penstock
