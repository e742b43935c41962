#pragma once

#include "expr/function.h"

// Each family of built-in functions, in a file of its own.
namespace penstock {

void add_operators(FunctionRegistry& functions);
void add_conversions(FunctionRegistry& functions);

}  // namespace penstock
