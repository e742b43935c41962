#include "lang/dataflow/patterns.h"

#include <algorithm>

#include "base/text.h"
#include "data/nested.h"
#include "expr/define.h"
#include "lang/dataflow/lineage.h"

namespace penstock::dataflow {
namespace {

// A field that nothing has typed is a string in Data Factory, so NULL counts as one.
std::string_view type_of(Value value) {
  switch (value.type()) {
    case Type::boolean: return "boolean";
    case Type::integer: return std::in_range<int32_t>(value.as_integer()) ? "integer" : "long";
    case Type::real32: return "float";
    case Type::real:
    case Type::numeral: return "double";
    case Type::decimal: return "decimal";
    case Type::date: return "date";
    case Type::time: return "timestamp";
    case Type::binary: return "binary";
    case Type::array: return "array";
    case Type::record: return "struct";
    default: return "string";
  }
}

// What the plan knows of the field called `name`, or else `otherwise`.
ExprPtr known_of(Binder& binder, std::string_view Lineage::* fact, const ExprPtr& name, ExprPtr otherwise) {
  Arena arena;
  NestedBuilder facts;
  for (const RowPart& part : binder.rows().shape) {
    const std::string_view known = lineage_of(binder.plan(), part.column).*fact;
    if (!part.is_star() && !known.empty()) facts.add(*part.name, Value::text(arena.copy(known)));
  }
  const Value by_name = facts.finish_record(arena);
  if (by_name.bytes().empty()) return otherwise;
  return call("COALESCE", {call("$field", {constant(by_name), name}), std::move(otherwise)});
}

std::vector<Variable> condition_variables(Binder& binder, const ItemOf<ExprPtr>& field, bool is_nested) {
  static const FunctionPtr value_type = internal_function(
      "$type", define({}, [](Nullable value, Arena& arena) { return Value::text(arena.copy(type_of(value))); }));
  const RowShape& shape = binder.rows().shape;
  const auto star = std::ranges::find_if(shape, &RowPart::is_star);
  ExprPtr origin = text_constant(star == shape.end() ? "" : lineage_of(binder.plan(), star->column).stage);
  ExprPtr type = call(value_type, {field.value});
  if (!is_nested) {
    origin = known_of(binder, &Lineage::stage, field.other, origin);
    type = known_of(binder, &Lineage::type, field.other, type);
  }
  std::vector<Variable> variables = pattern_variables(field.other, field.other);
  variables.append_range(std::vector<Variable>{
      {"name", field.other}, {"type", type}, {"position", field.index}, {"origin", origin}, {"stream", origin}});
  return variables;
}

Value keep_matches(std::span<const Value> arguments, Lambda& lambda, Workspace& out) {
  if (arguments[0].type() != Type::record) return {};
  int64_t position = 0;
  for (const auto& [name, value] : fields_of(arguments[0])) {
    const Value matches = to_boolean(lambda.apply(0, {value, Value::integer(++position), Value::text(name)}));
    if (matches.is_error()) return matches;
    if (matches.is_true()) out.add(name, value);
  }
  return out.record();
}

// The bodies are a name and a value for each assignment.
Value assign_fields(std::span<const Value> arguments, Lambda& lambda, Workspace& out) {
  for (const Field& field : fields_of(arguments[0])) {
    const Item item{.value = field.value, .other = Value::text(field.name)};
    for (size_t body = 0; body < lambda.body_count(); body += 2) {
      const Value name = to_text(lambda.apply(body, item), out.arena());
      if (!name.is_textual()) return name.is_error() ? name : Value::error("the name of a column is null");
      const std::string_view kept = out.arena().copy(name.bytes());
      out.add(kept, lambda.apply(body + 1, item));
    }
  }
  return out.record();
}

class Overlay {
 public:
  Value operator()(Value base, Nullable records, Workspace& out) {
    fields_.clear();
    for (const Field& field : fields_of(base)) fields_.push_back(field);
    for (const Value record : elements_of(records)) {
      next_ = 0;
      for (const Field& field : fields_of(record)) {
        if (!replace(field)) fields_.push_back(field);
      }
    }
    for (const Field& field : fields_) out.add(field.name, field.value);
    return out.record();
  }

 private:
  // Replacements mostly come in the order of the fields, so the search goes on from the last.
  bool replace(const Field& field) {
    for (size_t tried = 0; tried < fields_.size(); ++tried) {
      Field& earlier = fields_[next_++ % fields_.size()];
      if (!same_name(earlier.name, field.name)) continue;
      earlier.value = field.value;
      return true;
    }
    return false;
  }

  std::vector<Field> fields_;
  size_t next_ = 0;
};

bool is_call_of(const Syntax& syntax, std::string_view name) {
  return syntax.kind == Syntax::Kind::call && same_name(syntax.name, name);
}

}  // namespace

ColumnPattern::ColumnPattern(const Location& text, const Limits& limits) : written_(parse(text, limits)) {
  const auto is_condition = [](const Syntax& part) {
    return (is_call_of(part, "match") || is_call_of(part, "patternMatch")) && part.parts.size() == 1;
  };
  const auto is_assignment = [](const Syntax& part) { return part.kind == Syntax::Kind::assignment; };
  const std::vector<Syntax>& parts = written_.parts;
  const auto test = std::ranges::find_if(parts, is_condition);
  if (!is_call_of(written_, "each") || test == parts.end() || test - parts.begin() > 1 ||
      !std::all_of(test + 1, parts.end(), is_assignment)) {
    throw Error::authoring("This is not a column pattern", text,
                           "Write one such as each(match(type == 'string'), $$ = trim($$)).");
  }
  const Syntax field{.kind = Syntax::Kind::variable, .name = "$$", .where = text};
  if (test != parts.begin()) parent_ = parts.front();
  condition_ = test->parts.front();
  if (is_call_of(*test, "patternMatch")) {
    condition_ = {.kind = Syntax::Kind::call, .name = "regexMatch", .parts = {field, condition_}, .where = test->where};
  }
  assignments_.assign(test + 1, parts.end());
  if (assignments_.empty()) assignments_.push_back({.kind = Syntax::Kind::assignment, .parts = {field, field}});
}

ExprPtr ColumnPattern::bind_matches(Binder& binder) const {
  const LambdaCall lambda(binder);
  ExprPtr record = parent_ ? binder.bind(*parent_) : whole_row(binder.rows().shape);
  ExprPtr condition = binder.bind(condition_, condition_variables(binder, lambda.item(), parent_.has_value()));
  return lambda.finish("match", {std::move(record)}, {std::move(condition)}, keep_matches);
}

ExprPtr ColumnPattern::bind_results(Binder& binder) const {
  const LambdaCall lambda(binder);
  const ExprPtr& name = lambda.item().other;
  std::vector<ExprPtr> bodies;
  for (const Syntax& assignment : assignments_) {
    bodies.push_back(binder.bind(assignment.parts[0], pattern_variables(name, name)));
    bodies.push_back(binder.bind(assignment.parts[1], pattern_variables(name, lambda.item().value)));
  }
  return lambda.finish("each", {bind_matches(binder)}, std::move(bodies), assign_fields);
}

void overlay(Binder& binder, ExprPtr records) {
  static const FunctionPtr function = internal_function("$overlay", define({}, Overlay()));
  RowShape& shape = binder.rows().shape;
  const ExprPtr merged = call(function, {whole_row(shape), std::move(records)});
  shape = {{.column = binder.define_column("*", {merged, "the column patterns"})}};
}

RowShape bind_columns(const Columns& columns, bool keeps_fields, Relation& rows, const Options& options, Plan& plan) {
  Binder binder(rows, options, plan);
  Project project;
  RowShape defined = binder.bind_columns(binder.define_locals(columns.named), project);
  binder.add_node(std::move(project));
  std::vector<ExprPtr> records;
  for (const Location& text : columns.patterns) {
    const Formula results = formula_of(ColumnPattern(text, plan.limits).bind_results(binder), text);
    records.push_back(column(binder.define_column("each", results)));
  }
  if (!keeps_fields) rows.shape.clear();
  if (!records.empty()) overlay(binder, binder.apply("array", std::move(records)));
  return defined;
}

}  // namespace penstock::dataflow
