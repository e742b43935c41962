// The steps that aggregate: by windows, over a trailing period, and into columns.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "expr/define.h"
#include "expr/records.h"
#include "expr/unlisted.h"
#include "flow/aggregates.h"
#include "flow/conditions.h"
#include "flow/fields.h"
#include "flow/stages/stages.h"
#include "plan/shapes.h"
#include "plan/windows.h"

namespace penstock::flow {
namespace {

enum class WindowType : uint8_t { tumbling, hopping, sliding, session, snapshot };

}  // namespace

template <>
inline constexpr Choices<WindowType> choices<WindowType> = {{"tumbling", WindowType::tumbling},
                                                            {"hopping", WindowType::hopping},
                                                            {"sliding", WindowType::sliding},
                                                            {"session", WindowType::session},
                                                            {"snapshot", WindowType::snapshot}};

namespace {

struct WindowConfig {
  WindowType type{};
  std::optional<Period> size;
  std::optional<Period> hop;
  std::optional<Period> timeout;
  std::optional<Period> offset;
  std::optional<Text> time_zone;
  Location where;

  static Options<WindowConfig> options() {
    return Options<WindowConfig>()
        .add("type", &WindowConfig::type, "See [windows](sql.md#windows). Each group has sessions of its own.")
        .by_default("tumbling")
        .add("size", &WindowConfig::size, "Its length, up to 7 days; for a session, the longest.")
        .shorthand()
        .add("hop", &WindowConfig::hop, "How often a hopping window starts.")
        .add("timeout", &WindowConfig::timeout, "The quiet time that ends a session.")
        .add("offset", &WindowConfig::offset, "Shifts tumbling or hopping windows.")
        .add("time_zone", &WindowConfig::time_zone, "The IANA zone whose midnights windows of whole days follow.");
  }

  Duration length(std::string_view name, const std::optional<Period>& given, bool is_needed) const {
    if (given.has_value() != is_needed) {
      throw Error::authoring(fmt::format("A {} window {} '{}'", spelling(type), is_needed ? "needs a" : "has no", name),
                             where);
    }
    if (given && (given->ticks == 0 || given->ticks > max_span)) {
      throw Error::authoring(fmt::format("A window's {} must be more than 0, and at most 7 days", name), where);
    }
    return given.value_or(Period()).ticks;
  }

  Window window() const {
    using Kind = Window::Kind;
    Window window{.kind = std::array{Kind::hopping, Kind::hopping, Kind::sliding, Kind::session,
                                     Kind::snapshot}[std::to_underlying(type)],
                  .size = length("size", size, type != WindowType::snapshot),
                  .hop = length("hop", hop, type == WindowType::hopping),
                  .offset = offset.value_or(Period()).ticks,
                  .timeout = length("timeout", timeout, type == WindowType::session)};
    if (window.kind != Kind::hopping) {
      if (offset || time_zone)
        throw Error::authoring("Only tumbling and hopping windows have an offset or a time zone", where);
      return window;
    }
    if (type == WindowType::tumbling) window.hop = window.size;
    window.offset %= window.hop;
    located(where, [&] { require_sound_hop(window); });
    if (time_zone) located(time_zone->where, [&] { set_window_zone(window, time_zone->value); });
    return window;
  }
};

// Builds an Aggregate node, and the shape of its rows.
class Grouping {
 public:
  Grouping(Lowering& stage, const std::vector<FieldPath>& by) : stage_(stage) {
    for (const FieldPath& field : by)
      show({field.names.back(), field.where}, add_key(field.names.back(), read_field(stage, field)));
  }

  Aggregate node;
  RowShape shape;

  ColumnId add_key(const std::string& name, Formula value) {
    const ColumnId key = stage_.plan.add_column(name);
    stage_.copy_type(*value.expr, key);
    return node.keys.emplace_back(key, std::move(value)).column;
  }
  ColumnId add_result(const Text& name, const AggregateConfig& aggregate, const ExprPtr& guard = nullptr) {
    return node.results.emplace_back(aggregate.add_column(stage_, name.value), aggregate.bind(stage_, name, guard))
        .column;
  }
  void show(const Text& name, ColumnId column) {
    if (find_named(shape, name.value) != nullptr) throw name_clash(name);
    shape.push_back({column, name.value});
  }
  void finish() {
    stage_.add(node);
    stage_.rows.shape = shape;
  }

 private:
  Lowering& stage_;
};

constexpr std::string_view about_aggregates = "Each result's name and function.";

struct GroupByStep {
  std::vector<FieldPath> by;
  std::vector<Named<AggregateConfig>> aggregates;
  std::optional<WindowConfig> window;
  Text window_end;

  static StageInfo info() {
    return {.name = "group_by",
            .description = "Gives a row for each group and window: its keys, its aggregates and the window's end.",
            .example = "{by: [State], aggregates: {cars: count, toll: {function: sum, field: TollAmount}}, window: 3m}",
            .title = "Group by",
            .group = groups::aggregates};
  }
  static Options<GroupByStep> options() {
    return Options<GroupByStep>()
        .add("by", &GroupByStep::by, "The keys. With none, all rows are one group.")
        .add("aggregates", &GroupByStep::aggregates, about_aggregates)
        .required()
        .add("window", &GroupByStep::window, "With none, the whole of a bounded input is one window.")
        .add("window_end", &GroupByStep::window_end, "The name of the column that holds the window's end.")
        .by_default("window_end");
  }

  void lower(Lowering& stage) const {
    window ? stage.require_time() : stage.require_bounded("Add a window");
    Grouping groups(stage, by);
    for (const auto& [name, aggregate] : aggregates) groups.show(name, groups.add_result(name, aggregate));
    if (!window) return groups.finish();

    groups.node.window = window->window();
    if (window->type == WindowType::session) groups.node.window.session_keys = read_fields(stage, by);
    const ColumnId end = stage.plan.add_column(window_end.value);
    stage.assembly.types[end] = FieldType::datetime;
    groups.show(window_end, end);
    groups.finish();
    stage.add(Project{{{end, {event_time(), window_end.value}}}});
  }
};

struct AggregateStep : Condition {
  std::vector<Named<AggregateConfig>> aggregates;
  Period over;
  std::vector<FieldPath> by;

  static StageInfo info() {
    return {
        .name = "aggregate",
        .description = "Adds to every row aggregates over the period that ends with it. Rows come out in time order.",
        .example = "{aggregates: {recentToll: {function: sum, field: TollAmount}}, by: [State], over: 10s}",
        .title = "Aggregate",
        .group = groups::aggregates};
  }
  static Options<AggregateStep> options() {
    return add_condition_options(Options<AggregateStep>()
                                     .add("aggregates", &AggregateStep::aggregates, about_aggregates)
                                     .required()
                                     .add("over", &AggregateStep::over, "How far back they reach.")
                                     .required()
                                     .add("by", &AggregateStep::by, "Only rows that are equal in these fields count."),
                                 "Only rows that meet this count. The others are still passed on.");
  }

  void lower(Lowering& stage) const {
    if (over.ticks == 0) throw Error::authoring("'over' must be more than 0");
    stage.require_time();
    const Formula when = is_given() ? bind(stage) : Formula();
    Analytic analytic{.partition = read_fields(stage, by)};
    RowShape added;
    for (const auto& [name, aggregate] : aggregates) {
      added.push_back({aggregate.add_column(stage, name.value), name.value});
      analytic.calls.push_back({.column = added.back().column,
                                .kind = Analytic::Call::Kind::trailing,
                                .when = when,
                                .duration = over.ticks,
                                .aggregate = aggregate.bind(stage, name)});
    }
    stage.add(std::move(analytic));
    set_fields(stage.rows.shape, added);
  }
};

struct PivotStep {
  std::vector<FieldPath> by;
  FieldPath field;
  std::vector<Text> values;
  std::vector<Named<AggregateConfig>> aggregates;

  static StageInfo info() {
    return {.name = "pivot",
            .description =
                "Gives a row for each group, with a column for each value of a field. With several aggregates, the "
                "columns are called `aggregate_value`.",
            .example = "{by: [brand], field: category, values: [laptop, tablet], aggregates: {n: count}}",
            .title = "Pivot",
            .group = groups::aggregates};
  }
  static Options<PivotStep> options() {
    return Options<PivotStep>()
        .add("by", &PivotStep::by, "The keys. With none, all rows are one group.")
        .add("field", &PivotStep::field, "Its values become columns.")
        .required()
        .add("values", &PivotStep::values,
             "The values that get one. By default a group has those that occur in it, NULL as `null`.")
        .add("aggregates", &PivotStep::aggregates, about_aggregates)
        .required();
  }

  std::string prefix(const Text& aggregate) const { return aggregates.size() > 1 ? aggregate.value + "_" : ""; }

  void lower(Lowering& stage) const {
    stage.require_bounded("Use group_by with a window");
    Grouping groups(stage, by);
    const Formula pivot = read_field(stage, field);
    if (values.empty()) return lower_for_any_values(stage, groups, pivot);
    for (const Text& value : values) {
      const ExprPtr guard = call("=", {pivot.expr, literal(value)});
      for (const auto& [name, aggregate] : aggregates) {
        const Text heading{prefix(name) + value.value, name.where};
        groups.show(heading, groups.add_result(heading, aggregate, guard));
      }
    }
    groups.finish();
  }

  // Of a value's text: an error if one of its columns would have the name of a key.
  FunctionPtr make_heading_check(const RowShape& keys) const {
    std::vector<std::string> taken;
    for (const RowPart& key : keys) {
      for (const auto& aggregate : aggregates) {
        const std::string start = prefix(aggregate.name);
        if (same_name(key.name->substr(0, start.size()), start)) taken.push_back(key.name->substr(start.size()));
      }
    }
    return unlisted(
        "$free_heading", define({}, [taken](std::string_view text) {
          return std::ranges::any_of(taken, [&](const std::string& name) { return same_name(name, text); })
                     ? Value::error("the value's column would have the name of a key; rename that field of 'by' first")
                     : Value();
        }));
  }

  // Aggregates by the keys and the value, then gathers each group's results into one record.
  void lower_for_any_values(Lowering& stage, Grouping& cells, const Formula& pivot) const {
    const ExprPtr text = call("COALESCE", {call("$nvarchar", {pivot.expr}), text_constant("null")});
    stage.add(Check{{{call(make_heading_check(cells.shape), {text}), pivot.text}}});
    const ExprPtr heading = column(cells.add_key(field.value, {text, pivot.text}));
    std::vector<ExprPtr> parts;
    for (const auto& [name, aggregate] : aggregates) {
      parts.push_back(call("CONCAT", {text_constant(prefix(name)), heading}));
      parts.push_back(column(cells.add_result(name, aggregate)));
    }
    cells.finish();

    Grouping groups(stage, {});
    for (const RowPart& key : cells.shape)
      groups.show({*key.name}, groups.add_key(*key.name, {column(key.column), *key.name}));
    const ColumnId gathered = stage.plan.add_column("columns");
    groups.node.results.push_back(
        {gathered, {.kind = AggregateCall::Kind::collect, .argument = {call(record_function(), parts), pivot.text}}});
    groups.finish();
    FieldEditor editor(stage);
    stage.rows.shape.push_back({editor.define("columns.*", {call(merge_function(), {column(gathered)}), pivot.text})});
    editor.finish();
  }
};

}  // namespace

StageType group_by_step() { return describe_stage<GroupByStep>(); }
StageType aggregate_step() { return describe_stage<AggregateStep>(); }
StageType pivot_step() { return describe_stage<PivotStep>(); }

}  // namespace penstock::flow
