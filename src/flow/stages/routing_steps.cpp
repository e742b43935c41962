// The steps that send rows different ways.

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "expr/define.h"
#include "expr/unlisted.h"
#include "flow/conditions.h"
#include "flow/fields.h"
#include "flow/stages/repeats.h"
#include "flow/stages/stages.h"

namespace penstock::flow {
namespace {

enum class SendTo : uint8_t { all, first };
enum class OnFailure : uint8_t { reject, fail };

}  // namespace

template <>
inline constexpr Choices<SendTo> choices<SendTo> = {{"all", SendTo::all}, {"first", SendTo::first}};
template <>
inline constexpr Choices<OnFailure> choices<OnFailure> = {{"reject", OnFailure::reject}, {"fail", OnFailure::fail}};

namespace {

ExprPtr truth(bool value) { return constant(Value::boolean(value)); }

struct Route : Condition {
  std::optional<Text> query;

  static Options<Route> options() {
    return add_condition_options(Options<Route>(), "The rows that take it. With no condition, all do.")
        .add("query", &Route::query, "A SELECT over those rows, which it calls as `from` does.")
        .holds(kinds::query);
  }
};

struct RouteStep {
  std::vector<Named<Route>> routes;
  SendTo send_to{};

  static StageInfo info() {
    return {.name = "route",
            .description =
                "Gives each route an output, read as `step.route`. Rows that take none are the output `unmatched`.",
            .example = "{routes: {critical: severity <= 2, counts: {query: SELECT COUNT(*) FROM rows}}}",
            .title = "Route",
            .group = groups::branches};
  }
  static Options<RouteStep> options() {
    return Options<RouteStep>()
        .add("routes", &RouteStep::routes, "Each route's name, and its condition or query.")
        .required()
        .add("send_to", &RouteStep::send_to, "Which of the routes that it fits a row takes.")
        .by_default("all");
  }

  void lower(Lowering& stage) const {
    // Each condition is computed once, so a row that one fails on is rejected once, and takes no route.
    FieldEditor editor(stage);
    std::vector<ExprPtr> verdicts;
    ExprPtr taken = truth(false);
    for (const auto& [name, route] : routes) {
      if (same_name(name.value, "unmatched"))
        throw Error::authoring("That is the name of the rows that take no route", name.where);
      Formula fits = route.is_given() ? route.bind(stage) : Formula{truth(true), name.value};
      fits.expr =
          choice({send_to == SendTo::first ? taken : truth(false), truth(false), fits.expr, truth(true), truth(false)});
      const ColumnId verdict = editor.define(name.value, std::move(fits));
      editor.require(verdict);
      verdicts.push_back(column(verdict));
      taken = column(editor.define("taken", {any_of({taken, verdicts.back()}), name.value}));
    }
    editor.finish();

    for (size_t i = 0; i < routes.size(); ++i) {
      const auto& [name, route] = routes[i];
      const Relation rows = stage.filtered({verdicts[i], name.value});
      stage.outputs.push_back({name.value, route.query ? run_query(stage, *route.query, rows) : rows, name.where});
    }
    stage.add_side_output("unmatched", stage.filtered({call("$not", {taken}), "unmatched"}));
  }

  static Relation run_query(Lowering& stage, const Text& query, const Relation& rows) {
    const auto outputs =
        sql::bind_script(query.code(), {{stage.inputs.front().name, rows}}, stage.sql_options, stage.plan);
    if (outputs.size() == 1) return outputs.front().relation;
    throw Error::authoring("A route's query has one output", query.where, "Give each SELECT a route of its own.");
  }
};

struct Assertion : Condition {
  std::vector<FieldPath> unique;

  static Options<Assertion> options() {
    return add_condition_options(Options<Assertion>(), "What must be true. NULL is not.")
        .add("unique", &Assertion::unique, "Or fields in which no earlier row may equal this one.");
  }
};

struct AssertStep {
  std::vector<Named<Assertion>> checks;
  OnFailure on_failure{};

  static StageInfo info() {
    return {.name = "assert",
            .description = "Passes on the rows that meet every check.",
            .example = "{checks: {priced: price > 0, listed_once: {unique: [product_id]}}}",
            .title = "Assert",
            .group = groups::rows};
  }
  static Options<AssertStep> options() {
    return Options<AssertStep>()
        .add("checks", &AssertStep::checks, "Each check's name, which a reject gives as its reason, and its condition.")
        .required()
        .add("on_failure", &AssertStep::on_failure, "Whether another row is rejected, or fails the run.")
        .by_default("reject");
  }

  void lower(Lowering& stage) const {
    Check check;
    for (const auto& [name, assertion] : checks) {
      if (assertion.is_given() == !assertion.unique.empty())
        throw Error::authoring("Give either a condition or 'unique'", name.where);
      if (!assertion.unique.empty()) stage.require_bounded("Use a distinct step with 'within'");
      const Formula holds = assertion.is_given() ? assertion.bind(stage)
                                                 : mark_firsts_in_order(stage, read_fields(stage, assertion.unique));
      ExprPtr verdict = choice({holds.expr, truth(true), constant(Value::error("the check does not hold"))});
      if (on_failure == OnFailure::fail) verdict = call(make_abort(stage.spec.name, name), {verdict});
      check.formulas.push_back({verdict, name.value});
    }
    stage.add(std::move(check));
  }

  static FunctionPtr make_abort(const Text& step, const Text& check) {
    const Error failure =
        Error::failure(fmt::format("A row does not meet the check '{}' of '{}'", check.value, step.value),
                       "To find it, set 'on_failure: reject'.")
            .at(check.where);
    return unlisted("$or_fail", define({}, [failure](Fallible verdict) -> Value {
                      if (verdict.is_error()) throw Error(failure);
                      return verdict;
                    }));
  }
};

struct RejectsStep {
  static StageInfo info() {
    return {
        .name = "rejects",
        .description =
            "Gives the rows that the stages in `from` reject, outputs among them; with no `from`, those of the whole "
            "flow. Its fields are `stage`, `reason`, `source`, `line`, `offset`, `raw` (the input record) and `row` "
            "(the fields, once it was no longer one). They still count as rejected, and ahead of a mask they are "
            "unmasked.",
        .example = "{}",
        .from = {0, any_number},
        .watches = true,
        .title = "Rejected rows",
        .group = groups::rows};
  }
  static Options<RejectsStep> options() { return {}; }

  static void lower(Lowering& stage) {
    Rejects rejects{.stages = stage.watched};
    std::vector<NodeId> ends;
    for (const StageId watched : stage.watched) ends.append_range(stage.plan.stages[watched].results);
    for (const char* name : {"stage", "reason", "source", "line", "offset", "raw", "row"}) {
      rejects.columns.push_back(stage.plan.add_column(name));
      stage.rows.shape.push_back({rejects.columns.back(), name});
    }
    stage.rows.node = stage.plan.add(std::move(rejects), std::move(ends));
  }
};

}  // namespace

StageType route_step() { return describe_stage<RouteStep>(); }
StageType assert_step() { return describe_stage<AssertStep>(); }
StageType rejects_step() { return describe_stage<RejectsStep>(); }

}  // namespace penstock::flow
