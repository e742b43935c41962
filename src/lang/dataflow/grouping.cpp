#include "lang/dataflow/grouping.h"

#include "data/nested.h"
#include "expr/define.h"
#include "lang/dataflow/patterns.h"

namespace penstock::dataflow {
namespace {

ExprPtr integer(size_t value) { return constant(Value::integer(static_cast<int64_t>(value))); }

bool same_formula(const Formula& a, const Formula& b) {
  return a.expr && b.expr ? same_expr(*a.expr, *b.expr) : a.expr == b.expr;
}

// An array with an array of the name and the value for each field.
ExprPtr entries_of(ExprPtr record) {
  static const FunctionPtr function =
      internal_function("$entries", define({}, [entry = NestedBuilder()](Value fields, Workspace& out) mutable {
                          for (const auto& [name, value] : fields_of(fields)) {
                            entry.add(Value::text(name));
                            entry.add(value);
                            out.add(entry.finish_array(out.arena()));
                          }
                          return out.array();
                        }));
  return call(function, {std::move(record)});
}

// The fields that patterns make in each group. As fields come and go, each row is first split into one for every field
// that matches, and one more, as pattern 0, for the named columns. Those are aggregated by field, and then gathered.
class GroupPatterns {
 public:
  GroupPatterns(const std::vector<Location>& texts, Grouping& grouping) : grouping_(grouping) {
    Binder& input = grouping.input();
    std::vector<ExprPtr> records = {input.apply("associate", {text_constant(""), constant(Value())})};
    for (const Location& text : texts) {
      records.push_back(patterns_.emplace_back(text, input.plan().limits).bind_matches(input));
    }
    const auto [pattern, matches] = split(input.apply("array", std::move(records)));
    const auto [place, entry] = split(entries_of(matches));
    const ExprPtr name = call("GetArrayElement", {entry, integer(0)});
    input_pattern_ = pattern;
    pattern_ = column(grouping.add_key("pattern", formula(pattern)));
    name_ = column(grouping.add_key("name", formula(name)));
    place_ = grouping.add({.kind = AggregateCall::Kind::min, .argument = formula(place)});
    grouping.variables = pattern_variables(name, call("GetArrayElement", {entry, integer(1)}));
  }

  // Adds all the nodes.
  void bind(const std::vector<NamedExpression>& named, Binder& results) {
    std::vector<ExprPtr> cases;
    for (size_t number = 0; number <= patterns_.size(); ++number) {
      grouping_.guard = call("=", {input_pattern_, integer(number)});
      cases.push_back(call("=", {pattern_, integer(number)}));
      cases.push_back(results.apply(
          "associate", number == 0 ? entries_for(named, results) : entries_for(patterns_[number - 1], results)));
    }
    cases.push_back(constant(Value()));
    grouping_.finish();
    grouping_.input().rows().shape = results.rows().shape;
    gather(choice(std::move(cases)));
  }

 private:
  static Formula formula(ExprPtr expr) { return {std::move(expr), "the column patterns"}; }

  // Makes a row for each element, and gives its index and value.
  std::pair<ExprPtr, ExprPtr> split(ExprPtr array) {
    Binder& input = grouping_.input();
    const Unnest unnest{.nested = formula(std::move(array)),
                        .key = input.plan().add_column("index"),
                        .value = input.plan().add_column("element")};
    input.add_node(unnest);
    return {column(unnest.key), column(unnest.value)};
  }

  static std::vector<ExprPtr> entries_for(const std::vector<NamedExpression>& named, Binder& results) {
    std::vector<ExprPtr> entries;
    for (const auto& [name, text] : named) {
      entries.push_back(text_constant(name));
      entries.push_back(results.bind_formula(text).expr);
    }
    return entries;
  }

  std::vector<ExprPtr> entries_for(const ColumnPattern& pattern, Binder& results) const {
    std::vector<ExprPtr> entries;
    for (const Syntax& assignment : pattern.assignments()) {
      entries.push_back(results.bind(assignment.parts[0], pattern_variables(name_, name_)));
      entries.push_back(results.bind(assignment.parts[1], std::vector<Variable>{{"$0", name_}}));
    }
    return entries;
  }

  // Makes one row of the records that a group's fields gave.
  void gather(ExprPtr record) {
    Binder& binder = grouping_.input();
    Grouping gathering(binder);
    for (RowPart& key : binder.rows().shape) key.column = gathering.add_key(*key.name, formula(column(key.column)));
    const ExprPtr ranked = gathering.add({.kind = AggregateCall::Kind::collect_top,
                                          .argument = formula(std::move(record)),
                                          .order = {{formula(pattern_)}, {formula(place_)}, {formula(name_)}},
                                          .top_count = UINT64_MAX});
    gathering.finish();
    overlay(binder, binder.apply("$member", {ranked, text_constant("value")}));
  }

  Grouping& grouping_;
  std::vector<ColumnPattern> patterns_;
  ExprPtr input_pattern_;
  // These three are over the rows that are aggregated by field.
  ExprPtr pattern_;
  ExprPtr name_;
  ExprPtr place_;
};

}  // namespace

ColumnId Grouping::add_key(std::string name, Formula key) {
  return node_.keys.emplace_back(input_.plan().add_column(std::move(name)), std::move(key)).column;
}

ExprPtr Grouping::add(AggregateCall call) {
  for (const auto& [id, known] : node_.results) {
    const bool is_simple = known.order.empty() && call.order.empty();
    if (is_simple && known.kind == call.kind && known.distinct == call.distinct &&
        same_formula(known.argument, call.argument)) {
      return column(id);
    }
  }
  const ColumnId id = input_.plan().add_column(call.argument.text);
  node_.results.push_back({id, std::move(call)});
  return column(id);
}

RowShape bind_groups(const std::vector<NamedExpression>& keys, const Columns& columns, Relation& rows,
                     const Options& options, Plan& plan) {
  Binder input(rows, options, plan);
  const std::vector<NamedExpression> named = input.define_locals(columns.named);
  Grouping grouping(input);
  Relation groups{.node = rows.node, .is_reference = rows.is_reference};
  for (const auto& [name, text] : keys) {
    groups.shape.push_back({grouping.add_key(name, input.bind_formula(text)), name});
  }
  Binder results(groups, options, plan);
  results.grouping = &grouping;
  if (!columns.patterns.empty()) {
    GroupPatterns(columns.patterns, grouping).bind(named, results);
    return {};
  }
  Project project;
  RowShape defined = results.bind_columns(named, project);
  grouping.finish();
  input.add_node(std::move(project));
  rows.shape = groups.shape;
  return defined;
}

}  // namespace penstock::dataflow
