#include "expr/functions/families.h"

namespace penstock {

const FunctionRegistry& builtin_functions() {
  static const FunctionRegistry registry = [] {
    FunctionRegistry functions;
    add_operators(functions);
    add_conversions(functions);
    add_metadata(functions);
    add_conditionals(functions);
    add_nested(functions);
    add_math(functions);
    add_dates(functions);
    add_text(functions);
    add_searches(functions);
    add_geospatial(functions);
    return functions;
  }();
  return registry;
}

}  // namespace penstock
