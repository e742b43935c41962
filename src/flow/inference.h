#pragma once

#include <memory>
#include <string>

#include "runtime/sink.h"

namespace penstock::flow {

// Looks at rows and, on commit, sets `proposal` to YAML that declares their fields, with a comment on each doubt.
std::unique_ptr<Sink> make_inference_sink(std::string& proposal);

}  // namespace penstock::flow
