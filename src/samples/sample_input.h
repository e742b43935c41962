#pragma once

#include <string>

#include "flow/flow.h"
#include "samples/samples.h"

namespace penstock {

// Lowers an input stage whose rows are samples. It is bounded, so that its job keeps no state; if it has a rate, each
// read waits until its rows are due, and a request to stop is its end. The job should have one thread.
flow::StageType::Lower sample_input(const std::string& kind, const SampleOptions& options);

// Passes such an input to a topic, whose URL is the `path` of the output's options. Rows appear as they are made.
flow::Flow sample_flow(const std::string& kind, const SampleOptions& options, flow::Item output);

}  // namespace penstock
