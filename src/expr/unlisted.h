#pragma once

#include <memory>
#include <string>
#include <utility>

#include "expr/function.h"

namespace penstock {

// A function that is in no registry. Plans show its name, which starts with `$`.
inline FunctionPtr unlisted(std::string name, Function function) {
  function.name = std::move(name);
  return std::make_shared<const Function>(std::move(function));
}

}  // namespace penstock
