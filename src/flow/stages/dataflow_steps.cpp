// The steps in which Data Factory's aggregate and window functions can be called.

#include "flow/lowering.h"
#include "flow/stages/stages.h"
#include "plan/shapes.h"

namespace penstock::flow {
namespace {

struct SummarizeStep {
  std::vector<Named<Expression>> group_by;
  std::vector<Named<Expression>> columns;
  std::vector<Expression> patterns;

  static StageInfo info() {
    return {.name = "summarize",
            .description = "Gives a row for each group, by the aggregate functions of [Data Factory](dataflow.md).",
            .example = "{group_by: [brand], columns: {meanPrice: 'round(avg(price), 2)'}}",
            .title = "Summarize",
            .group = groups::aggregates};
  }
  static Options<SummarizeStep> options() {
    return Options<SummarizeStep>()
        .add("group_by", &SummarizeStep::group_by,
             "Each key's name and value, or a list of names. None makes one group.")
        .add("columns", &SummarizeStep::columns, "Each further column's name and value.")
        .add("patterns", &SummarizeStep::patterns, "Column patterns, such as `each(match(true()), $$ = first($$))`.");
  }

  void lower(Lowering& stage) const {
    stage.require_bounded("Group by a window, in a sql step");
    if (group_by.empty()) stage.require_columns(columns, patterns);
    set_fields(stage.rows.shape, dataflow::bind_groups(code_of(group_by), {code_of(columns), code_of(patterns)},
                                                       stage.rows, stage.dataflow_options(), stage.plan));
  }
};

struct AnalyzeStep {
  std::vector<Expression> partition_by;
  std::vector<Expression> order_by;
  std::vector<Named<Expression>> columns;

  static StageInfo info() {
    return {.name = "analyze",
            .description =
                "Adds to each row the window and aggregate functions of [Data Factory](dataflow.md), over the whole of "
                "its partition. Rows are held in memory, come out by partition in order, and take its latest time.",
            .example = "{partition_by: [brand], order_by: [price desc], columns: {place: rank()}}",
            .title = "Analyze",
            .group = groups::aggregates};
  }
  static Options<AnalyzeStep> options() {
    return Options<AnalyzeStep>()
        .add("partition_by", &AnalyzeStep::partition_by, "The keys. None makes one partition.")
        .add("order_by", &AnalyzeStep::order_by, "The order within one, each key with an optional `asc` or `desc`.")
        .add("columns", &AnalyzeStep::columns, "Each column's name and value.")
        .required();
  }

  void lower(Lowering& stage) const {
    stage.require_bounded("Use an analytic function, in a sql step");
    set_fields(stage.rows.shape, dataflow::bind_partitions(code_of(partition_by), code_of(order_by), code_of(columns),
                                                           stage.rows, stage.dataflow_options(), stage.plan));
  }
};

}  // namespace

StageType summarize_step() { return describe_stage<SummarizeStep>(); }
StageType analyze_step() { return describe_stage<AnalyzeStep>(); }

}  // namespace penstock::flow
