#include "lang/sql/expression_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "data/long_integer.h"

namespace penstock::sql {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

constexpr auto comparisons = std::to_array<Spelling>({
    {"=", "="},
    {"<>", "<>"},
    {"!=", "<>"},
    {"<", "<"},
    {"<=", "<="},
    {">", ">"},
    {">=", ">="},
    {"!<", ">="},
    {"!>", "<="},
});

constexpr auto foreign_types = std::to_array<Spelling>({
    {"int", "bigint"},
    {"integer", "bigint"},
    {"long", "bigint"},
    {"smallint", "bigint"},
    {"double", "float"},
    {"real", "float"},
    {"decimal", "float"},
    {"numeric", "float"},
    {"varchar", "nvarchar(max)"},
    {"text", "nvarchar(max)"},
    {"string", "nvarchar(max)"},
    {"date", "datetime"},
    {"timestamp", "datetime"},
    {"datetime2", "datetime"},
    {"bool", "bit"},
    {"boolean", "bit"},
});

[[noreturn]] void refuse_type(const Name& type, const std::vector<std::string>& types) {
  const auto* foreign = std::ranges::find(foreign_types, fold_name(type.text), &Spelling::first);
  refuse(type.where, fmt::format("There is no type '{}'", type.text),
         foreign != foreign_types.end() ? fmt::format("Write {}.", foreign->second) : suggest(type.text, types));
}

}  // namespace

ExpressionPtr ExpressionParser::expression() { return at_least(Level::any_of); }

ExpressionPtr ExpressionParser::expression_before_over() {
  calls_take_over_ = false;
  ExpressionPtr time = expression();
  calls_take_over_ = true;
  return time;
}

Expressions ExpressionParser::expressions() {
  return tokens_.list([&] { return expression(); });
}

OrderItem ExpressionParser::order_item() {
  ExpressionPtr value = expression();
  return {std::move(value), !tokens_.accept("ASC") && tokens_.accept("DESC")};
}

Name ExpressionParser::type() {
  static const std::vector<std::string> types = {"bigint", "float", "nvarchar", "datetime", "bit", "record", "array"};
  const Name type = tokens_.expect_name("a type");
  const std::string name = fold_name(type.text);
  if (!std::ranges::contains(types, name)) refuse_type(type, types);
  if (name == "bit" && compatibility_ != Compatibility::level_1_2) {
    refuse(type.where, "The type bit needs compatibility level 1.2", "Write bigint, or set compatibility to 1.2.");
  }
  if (name == "nvarchar" && tokens_.accept("(")) {
    tokens_.expect("MAX", "Text has no set length: write nvarchar(max).");
    tokens_.expect(")");
  }
  return {"$" + name, type.where};
}

ExpressionPtr ExpressionParser::make(Kind kind, size_t start, ExpressionPtr operand) const {
  auto made = std::make_unique<Expression>();
  made->kind = kind;
  if (operand) made->operands.push_back(std::move(operand));
  return finish(std::move(made), start);
}

ExpressionPtr ExpressionParser::operation(std::string_view function, size_t start, ExpressionPtr operand) const {
  ExpressionPtr made = make(Kind::operation, start, std::move(operand));
  made->names.emplace_back().text = function;
  return made;
}

ExpressionPtr ExpressionParser::finish(ExpressionPtr expression, size_t start) const {
  expression->where = tokens_.since(start);
  return expression;
}

ExpressionPtr ExpressionParser::at_least(Level lowest) {
  // Each level of nesting may pass through every level of operator, and the stack must hold them all.
  if (++recursion_ > 2 * deepest_nesting) tokens_.check_depth(SIZE_MAX);
  const size_t start = tokens_.position();
  ExpressionPtr left = prefixed();
  Level previous = Level::prefix;
  for (std::optional<Level> level; (level = next_level()) && *level >= lowest; previous = *level) {
    if (*level >= previous) tokens_.fail("the end of the comparison", "Join comparisons with AND or OR.");
    left = *level == Level::comparison ? comparison(std::move(left), start) : run_of(*level, std::move(left), start);
  }
  --recursion_;
  return left;
}

std::optional<ExpressionParser::Level> ExpressionParser::next_level() const {
  if (tokens_.at(Token::Kind::symbol)) {
    const std::string& symbol = tokens_.peek().text;
    if (std::string_view("*/%").contains(symbol)) return Level::product;
    if (std::string_view("+-&|^").contains(symbol)) return Level::sum;
    if (std::ranges::contains(comparisons, symbol, &Spelling::first)) return Level::comparison;
    return std::nullopt;
  }
  if (tokens_.at("OR")) return Level::any_of;
  if (tokens_.at("AND")) return Level::all_of;
  for (const std::string_view word : {"IS", "NOT", "IN", "LIKE", "BETWEEN"}) {
    if (tokens_.at(word)) return Level::comparison;
  }
  return std::nullopt;
}

// A run of operators of one level is one node, so that its length adds no depth.
ExpressionPtr ExpressionParser::run_of(Level level, ExpressionPtr first, size_t start) {
  const Kind kind = level == Level::any_of ? Kind::any_of : level == Level::all_of ? Kind::all_of : Kind::chain;
  ExpressionPtr run = make(kind, start, std::move(first));
  while (next_level() == level) {
    run->names.push_back(tokens_.take());
    run->operands.push_back(at_least(static_cast<Level>(std::to_underlying(level) + 1)));
  }
  return finish(std::move(run), start);
}

ExpressionPtr ExpressionParser::comparison(ExpressionPtr left, size_t start) {
  if (tokens_.at(Token::Kind::symbol)) {
    const auto* symbol = std::ranges::find(comparisons, tokens_.take().text, &Spelling::first);
    left = operation(symbol->second, start, std::move(left));
    left->operands.push_back(at_least(Level::sum));
    return finish(std::move(left), start);
  }
  const bool tests_null = tokens_.accept("IS");
  const bool negated = tokens_.accept("NOT");
  if (tests_null) tokens_.expect("NULL", "IS tests for NULL alone. Compare other values with =.");
  left = tests_null ? operation("$is_null", start, std::move(left)) : predicate(std::move(left), start);
  return negated ? operation("$not", start, std::move(left)) : std::move(left);
}

ExpressionPtr ExpressionParser::predicate(ExpressionPtr left, size_t start) {
  if (tokens_.accept("BETWEEN")) {
    left = make(Kind::between, start, std::move(left));
    left->operands.push_back(at_least(Level::sum));
    tokens_.expect("AND", "Write BETWEEN low AND high.");
    left->operands.push_back(at_least(Level::sum));
  } else if (tokens_.accept("LIKE")) {
    left = operation("$like", start, std::move(left));
    left->operands.push_back(at_least(Level::sum));
    if (tokens_.accept("ESCAPE")) left->operands.push_back(at_least(Level::sum));
  } else {
    if (!tokens_.accept("IN")) tokens_.fail("IN, LIKE or BETWEEN", "To test for a value, write IS NOT NULL.");
    const TokenReader::Nesting nesting(tokens_);
    left = operation("$in", start, std::move(left));
    tokens_.expect("(", "Write IN (a, b, c).");
    do {
      left->operands.push_back(expression());
    } while (tokens_.accept(","));
    tokens_.expect(")");
  }
  return finish(std::move(left), start);
}

ExpressionPtr ExpressionParser::prefixed() {
  static constexpr auto prefixes =
      std::to_array<Spelling>({{"NOT", "$not"}, {"-", "$negate"}, {"+", "$number"}, {"~", "~"}});
  const size_t start = tokens_.position();
  if (tokens_.at("-") && tokens_.at(Token::Kind::number, 1)) return literal();
  for (const auto& [spelling, function] : prefixes) {
    if (!tokens_.accept(spelling)) continue;
    const TokenReader::Nesting nesting(tokens_);
    return operation(function, start, at_least(spelling == "NOT" ? Level::comparison : Level::prefix));
  }
  return members(primary(), start);
}

ExpressionPtr ExpressionParser::primary() {
  const size_t start = tokens_.position();
  if (tokens_.accept("(")) {
    const TokenReader::Nesting nesting(tokens_);
    ExpressionPtr inner = expression();
    tokens_.expect(")");
    return inner;
  }
  if (tokens_.accept("*")) return make(Kind::star, start);
  if (tokens_.at("CASE")) return case_expression();
  if (tokens_.at("CAST (") || tokens_.at("TRY_CAST (")) return cast();
  const bool is_value = tokens_.at("NULL") || tokens_.at("TRUE") || tokens_.at("FALSE");
  return !is_value && tokens_.at_name() ? named() : literal();
}

ExpressionPtr ExpressionParser::literal() {
  const size_t start = tokens_.position();
  const std::string sign = tokens_.accept("-") ? "-" : "";
  ExprPtr value;
  if (tokens_.at(Token::Kind::number)) {
    const Buffer text(sign + tokens_.take().text);
    const Value number = keep_long_integer(parse_number(text.view()), text.view());
    if (number.is_null()) refuse(tokens_.since(start), "This number is too large for a float");
    value = constant(number);
  } else if (tokens_.at(Token::Kind::text)) {
    value = text_constant(tokens_.take().text);
  } else if (tokens_.accept("NULL")) {
    value = constant(Value());
  } else if (tokens_.at("TRUE") || tokens_.at("FALSE")) {
    value = constant(Value::boolean(same_name(tokens_.take().text, "TRUE")));
  } else if (tokens_.at("SELECT")) {
    refuse(tokens_.here(), "A subquery cannot stand for a value", "Make it a step with WITH, and JOIN to it.");
  } else {
    tokens_.fail("a value", tokens_.at(Token::Kind::word) ? "A name that is a keyword goes in [brackets]." : "");
  }
  ExpressionPtr made = make(Kind::literal, start);
  made->literal = std::move(value);
  return made;
}

ExpressionPtr ExpressionParser::members(ExpressionPtr record, size_t start) {
  while (tokens_.accept(".")) {
    if (tokens_.accept("*")) return make(Kind::star, start, std::move(record));
    if (record->kind != Kind::path && record->kind != Kind::member)
      record = make(Kind::member, start, std::move(record));
    tokens_.check_depth(record->names.size());
    record->names.push_back(tokens_.at(Token::Kind::word) ? tokens_.take() : tokens_.expect_name("a field's name"));
    record = finish(std::move(record), start);
    if (record->kind == Kind::path && tokens_.at("(")) {
      call(*record);
      record = finish(std::move(record), start);
    }
  }
  const bool looks_like_index = tokens_.at(Token::Kind::quoted_name) && tokens_.touches_previous() &&
                                std::ranges::all_of(tokens_.peek().text, is_digit);
  if (looks_like_index) {
    refuse(tokens_.here(), "Brackets do not pick an element", "Write GetArrayElement(array, index).");
  }
  return record;
}

ExpressionPtr ExpressionParser::named() {
  const size_t start = tokens_.position();
  if (tokens_.accept("System . Timestamp ( )") || tokens_.accept("System . Timestamp"))
    return make(Kind::timestamp, start);
  if (tokens_.accept("System . Window ( )")) return make(Kind::window, start);
  auto path = std::make_unique<Expression>();
  path->kind = Kind::path;
  path->names.push_back(tokens_.take());
  if (tokens_.at("(")) call(*path);
  return finish(std::move(path), start);
}

void ExpressionParser::call(Expression& call) {
  drop_prefix(call);
  const TokenReader::Nesting nesting(tokens_);
  tokens_.expect("(");
  call.distinct = tokens_.accept("DISTINCT");
  const bool all_is_a_field = tokens_.at("ALL )") || tokens_.at("ALL ,") || tokens_.at("ALL .");
  if (!all_is_a_field) tokens_.accept("ALL");
  if (!tokens_.at(")")) call.operands = expressions();
  if (!tokens_.accept(")")) tokens_.fail("',' or ')'");
  if (calls_take_over_ && tokens_.at("OVER")) call.over = over();
}

void ExpressionParser::drop_prefix(Expression& call) const {
  std::vector<Name>& names = call.names;
  const std::string family = names.size() > 1 ? fold_name(names[names.size() - 2].text) : "";
  const Location where = names.front().where.through(names.back().where);
  if (family == "uda") {
    refuse(where, "User-defined aggregates are not supported",
           "Pass Collect(value) to a user function: udf.name(Collect(value)).");
  }
  call.kind = family == "udf" ? Kind::user_call : Kind::call;
  if (names.size() > (family == "udf" ? 2 : 1) && compatibility_ == Compatibility::level_1_2) {
    refuse(where, "A function cannot have this prefix",
           fmt::format("Write {0} for a built-in function, or udf.{0} for your own.", call.name()));
  }
  names.erase(names.begin(), names.end() - 1);
}

std::unique_ptr<Over> ExpressionParser::over() {
  const size_t start = tokens_.position();
  auto clause = std::make_unique<Over>();
  tokens_.expect("OVER");
  tokens_.expect("(");
  while (!tokens_.accept(")")) {
    if (clause->partition.empty() && tokens_.accept("PARTITION BY")) {
      clause->partition = expressions();
    } else if (clause->order.empty() && tokens_.accept("ORDER BY")) {
      clause->order = tokens_.list([&] { return order_item(); });
    } else if (!clause->limit && tokens_.accept("LIMIT")) {
      clause->limit = expression();
    } else if (!clause->when && tokens_.accept("WHEN")) {
      clause->when = expression();
    } else {
      tokens_.fail("')'", "OVER takes PARTITION BY, ORDER BY, LIMIT DURATION(unit, count) and WHEN.");
    }
  }
  clause->where = tokens_.since(start);
  return clause;
}

ExpressionPtr ExpressionParser::case_expression() {
  const size_t start = tokens_.position();
  const TokenReader::Nesting nesting(tokens_);
  tokens_.expect("CASE");
  ExpressionPtr made =
      tokens_.at("WHEN") ? make(Kind::searched_case, start) : make(Kind::simple_case, start, expression());
  tokens_.expect("WHEN");
  do {
    made->operands.push_back(expression());
    tokens_.expect("THEN");
    made->operands.push_back(expression());
  } while (tokens_.accept("WHEN"));
  if (tokens_.accept("ELSE")) {
    made->operands.push_back(expression());
  } else {
    made->operands.emplace_back(make(Kind::literal, start))->literal = constant(Value());
  }
  tokens_.expect("END", "Every CASE closes with END.");
  return finish(std::move(made), start);
}

ExpressionPtr ExpressionParser::cast() {
  const size_t start = tokens_.position();
  const TokenReader::Nesting nesting(tokens_);
  const Kind kind = same_name(tokens_.take().text, "CAST") ? Kind::cast : Kind::try_cast;
  tokens_.expect("(");
  ExpressionPtr made = make(kind, start, expression());
  tokens_.expect("AS", "Write CAST(value AS type).");
  made->names.push_back(type());
  tokens_.expect(")");
  return finish(std::move(made), start);
}

}  // namespace penstock::sql
