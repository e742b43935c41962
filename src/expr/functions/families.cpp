#include "expr/functions/families.h"

namespace penstock {

const FunctionRegistry& builtin_functions() {
  static const FunctionRegistry registry = [] {
    FunctionRegistry functions;
    add_operators(functions);
    add_conversions(functions);
    return functions;
  }();
  return registry;
}

}  // namespace penstock
