#pragma once

#include <string>

#include "expr/function.h"

namespace penstock {

// A Markdown section for each family, with a table of its functions.
std::string describe_families(const FunctionRegistry& functions);

// The text of docs/functions.md.
std::string function_reference();

}  // namespace penstock
