#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "flow/flow.h"
#include "lang/dataflow/dataflow.h"
#include "runtime/job.h"

namespace penstock::flow {

// What a stage reads from or writes to outside the process.
struct Endpoint {
  std::string stage;
  std::string place;
  std::string guarantee;  // Of an output, in words.
};

// What all the stages of a flow are lowered into.
struct Assembly {
  Job job;
  std::vector<Endpoint> inputs;  // In the order of the job's sources and sinks.
  std::vector<Endpoint> outputs;
  // If set, makes the sink for standard output when no format is asked for.
  std::function<std::unique_ptr<Sink>()> make_display;
  bool streams_to_standard_output = false;  // Other than through `make_display`.
  Time now = system_clock().now();
};

// One stage's view while it adds itself to the plan.
class Lowering {
 public:
  Lowering(const Flow& whole, const StageSpec& stage, std::vector<sql::NamedRelation> upstream, Assembly& target);

  const Flow& flow;
  const StageSpec& spec;
  Assembly& assembly;
  Plan& plan;
  sql::Options sql_options;
  std::vector<sql::NamedRelation> inputs;
  // Starts as the first input. Unless the stage fills `outputs`, what it leaves here is its result.
  Relation rows;
  std::vector<sql::NamedRelation> outputs;

  // Puts a node after `rows`.
  void add(Operation operation);
  void warn(std::string message, Location where, std::string hint = {});
  // Throws if the rows are live. `alternative` says what to do instead.
  void require_bounded(std::string_view alternative) const;

  // Throws if there are neither.
  void require_columns(const std::vector<Named<Expression>>& columns, const std::vector<Expression>& patterns) const;

  bool speaks_dataflow() const { return flow.settings.expressions == Language::dataflow; }
  dataflow::Options dataflow_options() const;
  // These two are in the flow's language, over the fields of `rows`.
  Formula bind(const Expression& expression);
  SortKey bind_sort_key(const Expression& key);
};

std::vector<Location> code_of(const std::vector<Expression>& expressions);
std::vector<dataflow::NamedExpression> code_of(const std::vector<Named<Expression>>& columns);

}  // namespace penstock::flow
