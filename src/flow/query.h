#pragma once

#include <string>
#include <vector>

#include "flow/flow.h"

namespace penstock::flow {

// A SQL script with its inputs and outputs, as a command line gives them.
struct Query {
  struct End {
    Text name;     // Empty for the default output.
    Item options;  // Those of a file input or output.
  };

  Text script;
  std::vector<End> inputs;
  std::vector<End> outputs;
  Item standard_output;  // The options of the default output, should no other take its rows.
  std::vector<Named<Text>> function_files;
};

// The flow of one sql step that does the query.
Flow query_flow(const Query& query, const Invocation& invocation);

}  // namespace penstock::flow
