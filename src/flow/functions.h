#pragma once

#include <optional>

#include "flow/flow.h"

namespace penstock::flow {

// A user's function, as `functions` declares it.
struct FunctionConfig {
  std::optional<Text> file;
  std::optional<Text> script;
  Period max_time;
  Size max_memory;

  static Options<FunctionConfig> options();
  FunctionPtr load(const Text& name, const Flow& flow, FileSystem& files) const;
};

}  // namespace penstock::flow
