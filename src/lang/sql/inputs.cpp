#include "lang/sql/inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.h"
#include "lang/sql/aggregates.h"
#include "lang/sql/expressions.h"
#include "plan/ancestry.h"
#include "plan/shapes.h"

namespace penstock::sql {
namespace {

Formula required_key(const Formula& key) {
  const ExprPtr failure = constant(Value::error("a key of TIMESTAMP BY ... OVER is NULL"));
  return {choice({call("$is_null", {key.expr}), failure, key.expr}), key.text};
}

}  // namespace

Inputs::Inputs(Context& context, const std::vector<NamedRelation>& sources) : context_(context) {
  for (const NamedRelation& source : sources) inputs_.push_back({source.name, source.relation});
}

Inputs::Input* Inputs::find(std::string_view name) {
  const auto found = std::ranges::find_if(inputs_, [&](const Input& input) { return same_name(input.name, name); });
  return found == inputs_.end() ? nullptr : &*found;
}

std::vector<std::string> Inputs::names() const {
  std::vector<std::string> all;
  all.reserve(inputs_.size());
  for (const Input& input : inputs_) all.push_back(input.name);
  return all;
}

void Inputs::declare(const TableDeclaration& table) {
  const Name& name = table.input;
  Input* input = find(name.text);
  if (input == nullptr) {
    context_.plan.warnings.push_back(
        {fmt::format("There is no input '{}', so this declaration does nothing", name.text), name.where,
         suggest(name.text, names())});
    return;
  }
  if (std::exchange(input->is_declared, true)) {
    refuse(name.where, fmt::format("'{}' is declared twice", name.text), "List all its fields in one CREATE TABLE.");
  }
  Project conversions;
  Check check;
  RowShape converted = input->rows.shape;
  std::set<std::string> declared;
  for (const auto& [field, conversion] : table.fields) {
    if (!declared.insert(fold_name(field.text)).second) {
      refuse(field.where, fmt::format("'{}' is declared twice", field.text), "Remove one.");
    }
    const ExprPtr found =
        resolve_field_or_warn(context_.plan, input->rows.shape, {.name = field.text, .where = field.where});
    const std::string text = quote(field.where.through(conversion.where));
    const ColumnId value =
        context_.define(conversions, field.text, {call(conversion.text, {call("$declared", {found})}), text});
    check.formulas.push_back({column(value), text});
    replace_field(converted, field.text, value);
  }
  const NodeId converting = context_.add_project(std::move(conversions), input->rows.node);
  input->rows.node = context_.add(std::move(check), {converting});
  input->rows.shape = std::move(converted);
}

std::optional<Relation> Inputs::read(const TableSource& mention) {
  Input* input = find(mention.name.text);
  if (input == nullptr) return std::nullopt;
  return mention.timestamp ? timed_by_clause(*input, mention) : timed_by_arrival(*input);
}

Relation Inputs::read_step(const TableSource& mention, const Relation& step) {
  if (!mention.timestamp) return step;
  for (Input& input : inputs_) {
    const bool passes_it_on =
        (step.node == input.rows.node || step.node == input.by_arrival) && step.shape == input.rows.shape;
    if (passes_it_on) return timed_by_clause(input, mention);
  }
  refuse(mention.timestamp->where, "TIMESTAMP BY applies to an input, not to a step",
         "Move it to the FROM that reads the input. It can be any expression over the input's fields.");
}

Formula Inputs::arrival_time(const Input& input) const {
  const std::string& field = context_.options.arrival_field;
  if (!context_.options.replay || field.empty() || input.rows.is_reference) return {};
  return {resolve_field_or_warn(context_.plan, input.rows.shape, {.name = field}), field};
}

Relation Inputs::timed_by_arrival(Input& input) {
  if (!input.by_arrival) {
    const Formula arrival = is_untimed(context_.plan, input.rows.node) ? arrival_time(input) : Formula();
    input.by_arrival = arrival.expr ? context_.add(Stamp{arrival}, {input.rows.node}) : input.rows.node;
  }
  return {*input.by_arrival, input.rows.shape, input.rows.is_reference};
}

Relation Inputs::timed_by_clause(Input& input, const TableSource& mention) {
  const Location& where = mention.timestamp->where;
  if (input.rows.is_reference) refuse(where, "Reference data has no time", "Remove this TIMESTAMP BY.");
  const Scope scope = Scope::of(input.rows, mention.visible_name().text);
  const ExpressionBinder rows(context_, scope);
  Timed timed{rows.formula(*mention.timestamp), rows.formulas(mention.substreams)};
  if (reads_event_time(*timed.time.expr)) {
    refuse(where, "TIMESTAMP BY sets System.Timestamp(), so it cannot read it", "Use a field of the input.");
  }

  if (!input.by_clause) {
    timed.node = add_timing(input, timed, where);
    input.by_clause = std::move(timed);
  } else if (!same_formula(timed.time, input.by_clause->time) ||
             !std::ranges::equal(timed.substreams, input.by_clause->substreams, same_formula)) {
    refuse(where, fmt::format("'{}' already has another TIMESTAMP BY", input.name),
           fmt::format("Repeat the same clause at each mention: the first is by {}.", input.by_clause->time.text));
  }
  return {input.by_clause->node, input.rows.shape};
}

NodeId Inputs::add_timing(const Input& input, const Timed& timed, const Location& where) {
  NodeId node = context_.add(Stamp{timed.time, timed.substreams.empty() ? Location() : where}, {input.rows.node});
  if (!timed.substreams.empty()) {
    Check check;
    for (const Formula& key : timed.substreams) check.formulas.push_back(required_key(key));
    node = context_.add(std::move(check), {node});
  }
  if (!context_.options.replay || is_live(context_.plan, node)) return node;
  return context_.add(TimePolicy{context_.options.tolerances, arrival_time(input), timed.substreams, input.rows.shape},
                      {node});
}

}  // namespace penstock::sql
