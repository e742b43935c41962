#include "expr/expr.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "data/json_text.h"

namespace penstock {
namespace {

// Forms such as CASE x WHEN repeat an operand, so nesting them could otherwise multiply the work without bound.
constexpr size_t max_weight = 4'000'000;

ExprPtr make(Expr expr) {
  expr.weight = 1;
  for (const ExprPtr& argument : expr.arguments) expr.weight += argument->weight;
  if (expr.weight > max_weight) throw Error::authoring("The expression has over 4 million parts");
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr connect(Expr::Kind kind, std::vector<ExprPtr> conditions) {
  Expr joined{.kind = kind};
  for (ExprPtr& condition : conditions) {
    if (condition->kind == kind) {
      joined.arguments.append_range(condition->arguments);
    } else {
      joined.arguments.push_back(std::move(condition));
    }
  }
  return make(std::move(joined));
}

std::string describe_constant(Value value) {
  if (value.is_null()) return "NULL";
  Arena arena;
  const std::string_view text = display_text(value, arena);
  return value.is_textual() || value.type() == Type::time || value.type() == Type::date ? fmt::format("'{}'", text)
                                                                                        : std::string(text);
}

std::string describe_call(const Function& function, const std::vector<std::string>& arguments) {
  const std::string& name = function.name;
  if (name.front() == '$' || std::isalpha(static_cast<unsigned char>(name.front())) != 0) {
    return fmt::format("{}({})", name.substr(name.front() == '$' ? 1 : 0), join(arguments, ", "));
  }
  return arguments.size() == 1 ? name + arguments[0] : fmt::format("({} {} {})", arguments[0], name, arguments[1]);
}

}  // namespace

ExprPtr constant(Value value) { return make({.kind = Expr::Kind::constant, .constant = OwnedValue(value)}); }

ExprPtr text_constant(std::string_view text) { return constant(Value::text(text)); }

ExprPtr column(ColumnId id) { return make({.kind = Expr::Kind::column, .column = id}); }

ExprPtr event_time() { return make({.kind = Expr::Kind::event_time}); }

ExprPtr whole_row(RowShape shape) { return make({.kind = Expr::Kind::whole_row, .shape = std::move(shape)}); }

ExprPtr call(FunctionPtr function, std::vector<ExprPtr> arguments) {
  return make({.kind = Expr::Kind::call, .function = std::move(function), .arguments = std::move(arguments)});
}

ExprPtr call(std::string_view name, std::vector<ExprPtr> arguments) {
  FunctionPtr function = builtin_functions().find(name);
  if (!function) throw std::logic_error(fmt::format("no built-in function {}", name));
  return call(std::move(function), std::move(arguments));
}

ExprPtr all_of(std::vector<ExprPtr> conditions) { return connect(Expr::Kind::all_of, std::move(conditions)); }

ExprPtr any_of(std::vector<ExprPtr> conditions) { return connect(Expr::Kind::any_of, std::move(conditions)); }

ExprPtr choice(std::vector<ExprPtr> arguments) {
  return make({.kind = Expr::Kind::choice, .arguments = std::move(arguments)});
}

std::vector<ExprPtr> conjuncts(const ExprPtr& condition) {
  if (!condition) return {};
  return condition->kind == Expr::Kind::all_of ? condition->arguments : std::vector{condition};
}

void collect_columns(const Expr& expr, std::vector<ColumnId>& columns) {
  if (expr.kind == Expr::Kind::column) columns.push_back(expr.column);
  columns.append_range(columns_of(expr.shape));
  for (const ExprPtr& argument : expr.arguments) collect_columns(*argument, columns);
}

bool reads_event_time(const Expr& expr) {
  return expr.kind == Expr::Kind::event_time ||
         std::ranges::any_of(expr.arguments, [](const ExprPtr& argument) { return reads_event_time(*argument); });
}

bool same_expr(const Expr& a, const Expr& b) {
  const Value left = a.constant.get();
  const Value right = b.constant.get();
  return a.kind == b.kind && a.column == b.column && a.function == b.function && a.shape == b.shape &&
         left.type() == right.type() &&
         (left.has_bytes() ? left.bytes() == right.bytes() : left.bits() == right.bits()) &&
         std::ranges::equal(a.arguments, b.arguments,
                            [](const ExprPtr& x, const ExprPtr& y) { return same_expr(*x, *y); });
}

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replacement) {
  if (ExprPtr replaced = replacement(expr)) return replaced;
  if (expr->arguments.empty()) return expr;
  Expr copy = *expr;
  for (ExprPtr& argument : copy.arguments) argument = rewrite(argument, replacement);
  return make(std::move(copy));
}

std::string describe(const Expr& expr, std::span<const std::string> column_names) {
  std::vector<std::string> arguments;
  arguments.reserve(expr.arguments.size());
  for (const ExprPtr& argument : expr.arguments) arguments.push_back(describe(*argument, column_names));
  switch (expr.kind) {
    case Expr::Kind::constant: return describe_constant(expr.constant.get());
    case Expr::Kind::column: return column_names[expr.column];
    case Expr::Kind::event_time: return "System.Timestamp()";
    case Expr::Kind::whole_row: return fmt::format("{{{}}}", describe(expr.shape, column_names));
    case Expr::Kind::call: return describe_call(*expr.function, arguments);
    case Expr::Kind::all_of: return arguments.empty() ? "TRUE" : join(arguments, " AND ");
    case Expr::Kind::any_of: return fmt::format("({})", join(arguments, " OR "));
    case Expr::Kind::choice: break;
  }
  std::string text = "CASE";
  for (size_t i = 0; i + 1 < arguments.size(); i += 2) {
    text += fmt::format(" WHEN {} THEN {}", arguments[i], arguments[i + 1]);
  }
  return fmt::format("{} ELSE {} END", text, arguments.back());
}

std::string describe(const RowShape& shape, std::span<const std::string> column_names) {
  std::vector<std::string> parts;
  for (const RowPart& part : shape) {
    std::string text = part.name.value_or(column_names[part.column]);
    for (const FieldEdit& edit : part.edits) {
      const std::string_view change = edit.masks ? "masked" : "replaced";
      text += fmt::format(" ({} {})", edit.name, edit.replacement ? change : "dropped");
    }
    parts.push_back(std::move(text));
  }
  return join(parts, ", ");
}

}  // namespace penstock
