// The steps that stand for one clause of SQL, or for a whole script.

#include <utility>

#include "flow/conditions.h"
#include "flow/lowering.h"
#include "flow/stages/stages.h"
#include "plan/shapes.h"

namespace penstock::flow {
namespace {

struct SqlStep {
  Text query;

  static StageInfo info() {
    return {.name = "sql",
            .description =
                "Runs a SQL script over the stages in `from`. Each `INTO name` is an output, read as `step.name`.",
            .example = "{query: 'SELECT State, COUNT(*) AS cars FROM rows GROUP BY State, TumblingWindow(minute, 3)'}",
            .from = {1, any_number},
            .title = "SQL",
            .group = groups::sql};
  }
  static Options<SqlStep> options() {
    return Options<SqlStep>().add("query", &SqlStep::query, "The script.").holds(kinds::query).required();
  }

  void lower(Lowering& stage) const {
    stage.outputs = sql::bind_script(query.code(), stage.inputs, stage.sql_options, stage.plan);
  }
};

struct FilterStep : Condition {
  static StageInfo info() {
    return {.name = "filter",
            .description = "Keeps the rows for which a condition is true.",
            .example = "{conditions: [{field: severity, op: at_most, value: 2}]}",
            .title = "Filter",
            .group = groups::rows};
  }
  static Options<FilterStep> options() {
    return add_condition_options(Options<FilterStep>(), "The condition, as an expression.");
  }

  void lower(Lowering& stage) const { stage.add(Filter{bind(stage)}); }
};

// Computes each column from the rows as they came.
void compute(Lowering& stage, const std::vector<Named<Expression>>& columns, const std::vector<Expression>& patterns,
             bool keeps_fields) {
  stage.require_columns(columns, patterns);
  if (stage.speaks_dataflow()) {
    set_fields(stage.rows.shape, dataflow::bind_columns({code_of(columns), code_of(patterns)}, keeps_fields, stage.rows,
                                                        stage.dataflow_options(), stage.plan));
    return;
  }
  if (!patterns.empty()) {
    throw Error::authoring("SQL has no column patterns", patterns.front().where, "Set 'expressions: dataflow'.");
  }
  Project project;
  RowShape computed;
  for (const auto& [name, expression] : columns) {
    computed.push_back({define_column(stage.plan, project, name.value, stage.bind(expression)), name.value});
  }
  stage.add(std::move(project));
  if (!keeps_fields) stage.rows.shape.clear();
  set_fields(stage.rows.shape, computed);
}

constexpr std::string_view about_patterns =
    "[Column patterns](dataflow.md#column-patterns), with `expressions: dataflow`.";

struct SelectStep {
  std::vector<Named<Expression>> columns;
  std::vector<Expression> patterns;

  static StageInfo info() {
    return {.name = "select",
            .description = "Keeps only the listed columns, in their order.",
            .example = "{columns: {prodID: product_id, price: price}}",
            .title = "Select",
            .group = groups::schema};
  }
  static Options<SelectStep> options() {
    return Options<SelectStep>()
        .add("columns", &SelectStep::columns, "Each column's name and value, or a list of names.")
        .add("patterns", &SelectStep::patterns, about_patterns);
  }

  void lower(Lowering& stage) const { compute(stage, columns, patterns, /*keeps_fields=*/false); }
};

struct DeriveStep {
  std::vector<Named<Expression>> columns;
  std::vector<Expression> patterns;

  static StageInfo info() {
    return {
        .name = "derive",
        .description = "Overwrites fields in their place, or appends them. Each expression sees the row as it came.",
        .example = "{columns: {doublePrice: price * 2}}",
        .title = "Derived column",
        .group = groups::schema};
  }
  static Options<DeriveStep> options() {
    return Options<DeriveStep>()
        .add("columns", &DeriveStep::columns, "Each column's name and value.")
        .add("patterns", &DeriveStep::patterns, about_patterns);
  }

  void lower(Lowering& stage) const { compute(stage, columns, patterns, /*keeps_fields=*/true); }
};

struct SortStep {
  std::vector<Expression> by;

  static StageInfo info() {
    return {.name = "sort",
            .description = "Orders all the rows, keeping the order of equal ones. It spills to disk past `--memory`.",
            .example = "{by: [price desc, brand]}",
            .title = "Sort",
            .group = groups::rows};
  }
  static Options<SortStep> options() {
    return Options<SortStep>().add("by", &SortStep::by, "The keys, each with an optional `asc` or `desc`.").required();
  }

  void lower(Lowering& stage) const {
    stage.require_bounded("Sort within windows, in a sql step");
    Sort sort;
    for (const Expression& key : by) sort.keys.push_back(stage.bind_sort_key(key));
    stage.add(std::move(sort));
  }
};

}  // namespace

StageType sql_step() { return describe_stage<SqlStep>(); }
StageType filter_step() { return describe_stage<FilterStep>(); }
StageType select_step() { return describe_stage<SelectStep>(); }
StageType derive_step() { return describe_stage<DeriveStep>(); }
StageType sort_step() { return describe_stage<SortStep>(); }

}  // namespace penstock::flow
