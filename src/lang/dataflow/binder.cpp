#include "lang/dataflow/binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "expr/evaluator.h"
#include "lang/dataflow/lineage.h"

namespace penstock::dataflow {

ExprPtr Binder::bind(const Syntax& syntax) {
  return located(syntax.where, [&] {
    if (++depth_ > deepest_nesting) throw Error::authoring("The expression is nested too deeply, or includes itself");
    ExprPtr bound = bind_kind(syntax);
    --depth_;
    return bound;
  });
}

ExprPtr Binder::bind(const Syntax& syntax, std::span<const Variable> variables) {
  variables_.append_range(variables);
  ExprPtr bound = bind(syntax);
  variables_.resize(variables_.size() - variables.size());
  return bound;
}

Formula Binder::bind_formula(const Location& text) { return formula_of(bind(parse(text, plan_.limits)), text); }

SortKey Binder::bind_sort_key(const Location& text) {
  const std::string_view written = text.text().substr(0, text.text().find_last_not_of(" \t\r\n") + 1);
  const size_t gap = written.find_last_of(" \t\r\n");
  const std::string_view last_word = gap == std::string_view::npos ? "" : written.substr(gap + 1);
  const bool descending = same_name(last_word, "desc");
  const bool has_direction = descending || same_name(last_word, "asc");
  return {bind_formula({text.source, text.offset, has_direction ? gap : text.length}), descending};
}

ExprPtr Binder::bind_text(std::string text, std::string origin) {
  const auto source = std::make_shared<const SourceText>(std::move(origin), std::move(text));
  return bind(parse({source, 0, source->text.size()}, plan_.limits));
}

std::vector<ExprPtr> Binder::bind_arguments(const Syntax& call) {
  std::vector<ExprPtr> arguments;
  arguments.reserve(call.parts.size());
  for (const Syntax& part : call.parts) arguments.push_back(bind(part));
  return arguments;
}

std::string Binder::constant_text(const Syntax& syntax) {
  const ExprPtr bound = bind(syntax);
  const Value value = bound->constant.get();
  if (!value.is_textual()) {
    throw Error::authoring("This must be text that is the same for every row", syntax.where,
                           "Use a string or a parameter.");
  }
  return std::string(value.bytes());
}

ExprPtr Binder::apply(std::string_view name, std::vector<ExprPtr> arguments) const {
  FunctionPtr function = library().functions().find(name);
  if (!function || !function->make_kernel) function = builtin_functions().find(name);
  return checked_call(std::move(function), std::move(arguments), plan_.limits);
}

ColumnId Binder::define_column(std::string name, Formula formula) {
  Project project;
  const ColumnId defined = penstock::define_column(plan_, project, std::move(name), std::move(formula));
  if (!project.definitions.empty()) add_node(std::move(project));
  return defined;
}

std::vector<NamedExpression> Binder::define_locals(std::span<const NamedExpression> columns) {
  std::vector<NamedExpression> others;
  for (const NamedExpression& named : columns) {
    if (!named.name.starts_with(':')) {
      others.push_back(named);
      continue;
    }
    const Formula formula = bind_formula(named.text);
    const bool is_constant = formula.expr->kind == Expr::Kind::constant;
    variables_.push_back({named.name, is_constant ? formula.expr : column(define_column(named.name, formula))});
  }
  return others;
}

RowShape Binder::bind_columns(std::span<const NamedExpression> columns, Project& project) {
  RowShape defined;
  for (const auto& [name, text] : columns) {
    defined.push_back({penstock::define_column(plan_, project, name, bind_formula(text)), name});
  }
  return defined;
}

ExprPtr Binder::row_number() {
  if (grouping != nullptr)
    throw Error::authoring("Rows cannot be numbered here", {}, "Do it in a derive step before or after this one.");
  if (row_number_) return row_number_;
  const bool sorted = follows_sort(plan_, rows_.node);
  const ColumnId number = plan_.add_helper_column("row number");
  add_node(Analytic{.calls = {{.column = number, .kind = Analytic::Call::Kind::row_number}}, .as_rows_come = sorted});
  row_number_ = column(number);
  if (sorted) add_node(Sort{{{{row_number_, "row number"}}}});
  return row_number_;
}

ExprPtr Binder::bind_kind(const Syntax& syntax) {
  switch (syntax.kind) {
    case Syntax::Kind::literal: return constant(syntax.value.get());
    case Syntax::Kind::column: return bind_field(syntax);
    case Syntax::Kind::parameter: return bind_parameter(syntax.name);
    case Syntax::Kind::variable: return bind_variable(syntax.name);
    case Syntax::Kind::call: return bind_call(syntax);
    case Syntax::Kind::assignment: break;
  }
  throw Error::authoring("A single = only assigns", {}, "Compare with ==.");
}

ExprPtr Binder::bind_field(const Syntax& syntax) {
  if (ExprPtr variable = find_variable(syntax.name)) return variable;
  const FieldRequest request{.name = syntax.name, .where = syntax.where};
  const RowShape shape = fields_from_stream(plan_, rows_, syntax.stream);
  if (grouping == nullptr || partitioning != nullptr) return resolve_field_or_warn(plan_, shape, request);
  if (ExprPtr key = resolve_field(plan_, shape, request)) return key;
  throw Error::authoring(fmt::format("'{}' is not one of the groups' keys", syntax.name), {},
                         fmt::format("Group by it, or write an aggregate such as first({}).", syntax.where.text()));
}

ExprPtr Binder::bind_call(const Syntax& call) {
  const FunctionPtr function = library().functions().find(call.name);
  if (!function) {
    std::vector<std::string> names;
    for (const FunctionPtr& known : library().functions().callable()) names.push_back(known->name);
    std::string hint = suggest(call.name, names);
    if (same_name(call.name, "each")) hint = "A column pattern goes under the step's 'patterns'.";
    if (same_name(call.name, "isMatch")) hint = "Test a field of the side that may be missing: !isNull(field).";
    throw Error::authoring(fmt::format("There is no function {}", call.name), {}, std::move(hint));
  }
  check_argument_count(*function, call.parts.size());
  if (const Form* form = library().form_of(*function)) return (*form)(*this, call);
  return checked_call(function, bind_arguments(call), plan_.limits);
}

// A parameter's value is often not quoted, so only what cannot be plain text is read as an expression.
ExprPtr Binder::bind_parameter(const std::string& name) {
  std::string text = options_.parameter(name);
  if (text == "true" || text == "false" || text.starts_with('\'') || text.starts_with('[') || text.starts_with("@(")) {
    return bind_text(std::move(text), "the parameter " + name);
  }
  const Value number = parse_number(text);
  const bool is_plain_integer = number.type() == Type::integer && std::to_string(number.as_integer()) == text;
  return constant(is_plain_integer ? number : Value::of_bytes(Type::cell, text));
}

ExprPtr Binder::find_variable(std::string_view name, size_t skipped) const {
  for (const Variable& variable : variables_ | std::views::reverse) {
    if (same_name(variable.name, name) && skipped-- == 0) return variable.value;
  }
  return nullptr;
}

ExprPtr Binder::bind_variable(const std::string& name) const {
  if (ExprPtr value = find_variable(name)) return value;
  // `#item_1` is the item of the call around this one. Some number the calls from the outside, so one too many is ours.
  if (const size_t mark = name.size() - 2;
      name.size() > 3 && name[0] == '#' && name[mark] == '_' && is_digit(name.back())) {
    const std::string_view plain = std::string_view(name).substr(0, mark);
    const auto level = static_cast<size_t>(name.back() - '0');
    if (ExprPtr value = find_variable(plain, level)) return value;
    if (find_variable(plain, level - 1)) return find_variable(plain);
  }
  std::vector<std::string> names;
  for (const Variable& variable : variables_) {
    if (variable.name.front() == name.front() && !std::ranges::contains(names, variable.name))
      names.push_back(variable.name);
  }
  std::string hint = "It belongs in the last argument of a function such as map or filter.";
  if (name.front() == '$') hint = "It belongs in a column pattern.";
  if (name.front() == ':') hint = fmt::format("Define it as an earlier column, called \"{}\".", name);
  throw Error::authoring(fmt::format("There is no {} here", name), {}, names.empty() ? hint : suggest(name, names));
}

Formula bind_expression(const Location& text, Relation& rows, const Options& options, Plan& plan) {
  return Binder(rows, options, plan).bind_formula(text);
}

SortKey bind_sort_key(const Location& text, Relation& rows, const Options& options, Plan& plan) {
  return Binder(rows, options, plan).bind_sort_key(text);
}

}  // namespace penstock::dataflow
