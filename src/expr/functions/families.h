#pragma once

#include "expr/function.h"

// Each family of built-in functions, in a file of its own.
namespace penstock {

void add_operators(FunctionRegistry& functions);
void add_conversions(FunctionRegistry& functions);
void add_metadata(FunctionRegistry& functions);
void add_conditionals(FunctionRegistry& functions);
void add_nested(FunctionRegistry& functions);
void add_math(FunctionRegistry& functions);
void add_dates(FunctionRegistry& functions);
void add_text(FunctionRegistry& functions);
void add_searches(FunctionRegistry& functions);
void add_geospatial(FunctionRegistry& functions);

}  // namespace penstock
