#pragma once

#include <cstddef>
#include <string>

#include "base/error.h"
#include "base/time.h"
#include "expr/function.h"

namespace penstock {

struct JavaScriptLimits {
  Duration time_per_call = one_second;  // Of processor time.
  size_t memory = size_t{64} << 20;     // For each thread.
};

// A user's function, called `name`. The source defines `main`, a function of that name or just one function, or it is
// a function expression. It can reach no file or network. Throws an authoring Error that points into the source.
//
// An exception or a limit fails the row, but a function that runs out of time on row after row fails the run.
FunctionPtr make_javascript_function(std::string name, const Location& source, const JavaScriptLimits& limits);

}  // namespace penstock
