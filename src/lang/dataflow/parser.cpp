#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "expr/characters.h"
#include "expr/patterns/scan.h"
#include "lang/dataflow/syntax.h"
#include "lang/dataflow/values.h"

namespace penstock::dataflow {
namespace {

using Kind = Syntax::Kind;

struct Operator {
  std::string_view spelling;
  std::string_view function;
  int strength;
};

// Each before those that it starts with.
constexpr auto operators = std::to_array<Operator>({
    {"||", "or", 1},
    {"&&", "and", 2},
    {"|", "bitwiseOr", 3},
    {"^", "bitwiseXor", 4},
    {"&", "bitwiseAnd", 5},
    {"===", "$same", 6},
    {"==", "equals", 6},
    {"!=", "notEquals", 6},
    {"<=>", "equalsIgnoreCase", 6},
    {"<=", "lesserOrEqual", 7},
    {">=", "greaterOrEqual", 7},
    {"<", "lesser", 7},
    {">", "greater", 7},
    {"+", "add", 8},
    {"-", "minus", 8},
    {"*", "multiply", 9},
    {"/", "divide", 9},
    {"%", "mod", 9},
});

// The conversion that `value ? type` stands for.
constexpr auto scalar_types = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"string", "toString"},
    {"boolean", "toBoolean"},
    {"byte", "toByte"},
    {"short", "toShort"},
    {"integer", "toInteger"},
    {"long", "toLong"},
    {"float", "toFloat"},
    {"double", "toDouble"},
    {"decimal", "toDecimal"},
    {"date", "toDate"},
    {"timestamp", "toTimestamp"},
    {"binary", "toBinary"},
    {"any", ""},
});

bool is_name_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

class Parser {
 public:
  Parser(const Location& text, const Limits& limits) : whole_(text), limits_(limits), rest_(text.text()) {}

  Syntax parse_all() {
    Syntax parsed = expression();
    if (next_is("=")) fail("A single = only assigns", "Compare with ==.");
    if (!rest_.empty())
      fail("An operator is missing here", "Write a name that has spaces in braces, as in {Unit Price}.");
    return parsed;
  }

 private:
  size_t offset() const { return whole_.offset + whole_.length - rest_.size(); }
  Location from(size_t start) const { return {whole_.source, start, offset() - start}; }

  [[noreturn]] void fail(std::string message, std::string hint = {}) const {
    throw Error::authoring(std::move(message), {whole_.source, offset(), rest_.empty() ? 0U : 1U}, std::move(hint));
  }

  void skip_space() {
    for (;;) {
      rest_ = strip_start(rest_, [](std::string_view character) { return is_white_space(code_point_of(character)); });
      if (!rest_.starts_with("/*")) return;
      const size_t end = rest_.find("*/", 2);
      if (end == std::string_view::npos) fail("This comment is not closed", "End it with */.");
      rest_.remove_prefix(end + 2);
    }
  }

  bool next_is(std::string_view wanted) {
    skip_space();
    return rest_.starts_with(wanted);
  }
  bool take(std::string_view wanted) { return next_is(wanted) && take_text(rest_, wanted); }
  void expect(std::string_view wanted) {
    if (!take(wanted))
      fail(fmt::format("'{}' is missing here", wanted), rest_.starts_with('=') ? "Compare with ==." : "");
  }

  Syntax literal(Value value, size_t start) const { return {.value = OwnedValue(value), .where = from(start)}; }

  template <class... Parts>
  Syntax call(std::string_view function, size_t start, Parts... parts) const {
    Syntax made{.kind = Kind::call, .name = std::string(function), .where = from(start)};
    (add_part(made, std::move(parts)), ...);
    return made;
  }

  void add_part(Syntax& to, Syntax part) const {
    to.height = std::max(to.height, part.height + 1);
    if (to.height > deepest_nesting) fail(fmt::format("Over {} operators follow one another here", deepest_nesting));
    to.parts.push_back(std::move(part));
    to.where = from(to.where.offset);
  }

  // Every kind of nesting passes through here.
  template <class Read>
  auto nested(const Read& read) {
    if (++depth_ > limits_.max_depth) {
      fail(fmt::format("The expression is nested deeper than max_depth allows ({})", limits_.max_depth));
    }
    auto result = read();
    --depth_;
    return result;
  }

  Syntax expression() {
    return nested([&] { return operations(1); });
  }

  Syntax operations(int min_strength) {
    Syntax left = unary();
    while (!next_is("->")) {
      const auto* found =
          std::ranges::find_if(operators, [&](const Operator& known) { return rest_.starts_with(known.spelling); });
      if (found == operators.end() || found->strength < min_strength) break;
      rest_.remove_prefix(found->spelling.size());
      Syntax right = operations(found->strength + 1);
      if (found->strength <= 2 && left.kind == Kind::call && left.name == found->function) {
        add_part(left, std::move(right));
      } else {
        const size_t start = left.where.offset;
        left = call(found->function, start, std::move(left), std::move(right));
      }
    }
    return left;
  }

  Syntax unary() {
    skip_space();
    const size_t start = offset();
    const auto operand = [&] { return nested([&] { return unary(); }); };
    if (take("!")) return call("not", start, operand());
    if (take("-")) return call("negate", start, operand());
    if (take("+")) return operand();
    Syntax value = primary();
    for (;;) {
      if (take(".")) {
        Syntax member = name_as_text();
        value = call("$member", start, std::move(value), std::move(member));
      } else if (take("[")) {
        Syntax key = expression();
        expect("]");
        value = call("at", start, std::move(value), std::move(key));
      } else if (take("?")) {
        if (Syntax conversion = type(start); !conversion.name.empty()) {
          add_part(conversion, std::move(value));
          std::ranges::rotate(conversion.parts, conversion.parts.end() - 1);
          value = std::move(conversion);
        }
      } else {
        return value;
      }
    }
  }

  // The call that converts to a scalar type, still without its first argument. It has no name for any other type.
  Syntax type(size_t start) {
    Syntax conversion = call("", start);
    const auto inner_type = [&] { return nested([&] { return type(start); }); };
    if (take("(")) {
      list(")", [&] {
        name();
        if (!next_is("as") || word() != "as") fail("Write each field of a type as: name as type");
        inner_type();
      });
    } else if (take("[")) {
      list("]", inner_type);
    } else {
      conversion.name = conversion_to(start);
      if (conversion.name == "toDecimal" && take("(")) list(")", [&] { add_part(conversion, expression()); });
    }
    while (take("[]")) conversion.name.clear();
    return conversion;
  }

  std::string_view conversion_to(size_t start) {
    const std::string_view wanted = word();
    std::vector<std::string> names;
    for (const auto& [type_name, function] : scalar_types) {
      if (same_name(wanted, type_name)) return function;
      names.emplace_back(type_name);
    }
    throw Error::authoring(fmt::format("'{}' is not a type", wanted), from(start), suggest(wanted, names));
  }

  void list(std::string_view close, const auto& item) {
    if (take(close)) return;
    do {
      item();
    } while (take(","));
    expect(close);
  }

  std::string_view word() {
    const std::string_view taken(rest_.begin(), std::ranges::find_if_not(rest_, is_name_character));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  // Takes all up to `close`, and that too. The opening mark comes next.
  std::string_view enclosed(char close) {
    const size_t end = rest_.find(close, 1);
    if (end == std::string_view::npos) fail(fmt::format("This {} is not closed", rest_.front()));
    const std::string_view inside = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return inside;
  }

  std::string name() {
    if (next_is("{")) return std::string(enclosed('}'));
    const std::string_view plain = word();
    if (plain.empty()) fail("A name is missing here");
    return std::string(plain);
  }

  Syntax name_as_text() {
    const size_t start = offset();
    return literal(Value::text(name()), start);
  }

  Syntax primary() {
    const size_t start = offset();
    const auto marked = [&](Kind kind, std::string text) {
      return Syntax{.kind = kind, .name = std::move(text), .where = from(start)};
    };
    if (take("(")) {
      Syntax inner = expression();
      expect(")");
      inner.where = from(start);
      return inner;
    }
    if (take("[")) return array_or_map(start);
    if (take("@(")) return structure(start);
    if (take("$$")) return marked(Kind::variable, "$$");
    if (take("$0")) return marked(Kind::variable, "$0");
    if (take("$")) return marked(Kind::parameter, name());
    if (take(":")) return marked(Kind::variable, ":" + name());
    if (take("#")) return marked(Kind::variable, "#" + name());
    if (next_is("`")) return literal(Value::text(enclosed('`')), start);
    if (next_is("'") || next_is("\"")) return quoted(start);
    if (!rest_.empty() && is_digit(rest_[rest_.size() > 1 && rest_[0] == '.' ? 1 : 0])) return literal(number(), start);
    if (!next_is("{") && (rest_.empty() || !is_name_character(rest_.front()))) fail("A value is missing here");
    return named(start);
  }

  Syntax named(size_t start) {
    const bool is_word = !next_is("{");
    Syntax made{.kind = Kind::column, .name = name()};
    made.where = from(start);
    if (rest_.starts_with('#')) {
      fail("There are no cached sinks",
           fmt::format("Join or look up the rows of {} in a step before this one.", made.name));
    }
    if (take_text(rest_, "@")) {
      made.stream = std::exchange(made.name, name());
      made.where = from(start);
    } else if (is_word && take("(")) {
      made.kind = Kind::call;
      list(")", [&] { add_part(made, argument()); });
      made.where = from(start);
    } else if (is_word &&
               (same_name(made.name, "true") || same_name(made.name, "false") || same_name(made.name, "null"))) {
      made.kind = Kind::call;
    }
    return made;
  }

  Syntax argument() {
    Syntax target = expression();
    if (!take("=")) return target;
    const size_t start = target.where.offset;
    Syntax assignment = call("", start, std::move(target), expression());
    assignment.kind = Kind::assignment;
    assignment.where = from(start);
    return assignment;
  }

  Syntax array_or_map(size_t start) {
    Syntax made = call("array", start);
    list("]", [&] {
      add_part(made, expression());
      if (made.parts.size() == 1 && next_is("->")) made.name = "associate";
      if (made.name == "array") return;
      expect("->");
      add_part(made, expression());
    });
    made.where = from(start);
    return made;
  }

  Syntax structure(size_t start) {
    Syntax made = call("associate", start);
    list(")", [&] {
      Syntax key = name_as_text();
      Syntax same{.kind = Kind::column, .name = std::string(key.value.get().bytes()), .where = key.where};
      add_part(made, std::move(key));
      add_part(made, take("=") ? expression() : std::move(same));
    });
    made.where = from(start);
    return made;
  }

  Value number() {
    const char* start = rest_.data();
    const char* end = start + rest_.size();
    Value value;
    if (take_word(rest_, "0x")) {
      uint64_t bits = 0;
      const auto read = std::from_chars(rest_.data(), end, bits, 16);
      if (read.ec == std::errc()) value = Value::integer(static_cast<int64_t>(bits));
      rest_ = {read.ptr, end};
    } else {
      double ignored = 0;
      rest_ = {std::from_chars(start, end, ignored).ptr, end};
      value = parse_number({start, rest_.data()});
    }
    if (value.is_null()) fail("The number before this is wrong, or too large");
    if (take_word(rest_, "f")) {
      value = to_real32(value);
      if (value.is_error()) fail("The number before this is too large for a float");
      return value;
    }
    if (take_word(rest_, "d")) return to_real(value);
    take_word(rest_, "l");
    return value;
  }

  // In double quotes, each `{...}` is an expression.
  Syntax quoted(size_t start) {
    const std::string_view opening = rest_;
    const std::string_view quote = take_character(rest_);
    Syntax pieces = call("concat", start);
    std::string text;
    while (!take_text(rest_, quote)) {
      if (rest_.empty()) {
        rest_ = opening;
        fail("This text is not closed", fmt::format("End it with {0}, and write \\{0} for one inside it.", quote));
      }
      if (quote == "\"" && take_text(rest_, "{")) {
        add_part(pieces, literal(Value::text(std::exchange(text, "")), start));
        add_part(pieces, call("toString", start, expression()));
        expect("}");
      } else if (take_text(rest_, "\\") && !rest_.empty()) {
        text += escaped();
      } else if (!rest_.empty()) {
        text += take_character(rest_);
      }
    }
    if (pieces.parts.empty()) return literal(Value::text(text), start);
    add_part(pieces, literal(Value::text(text), start));
    return pieces;
  }

  // An unknown escape keeps its backslash, so that '\d' is still a regular expression.
  std::string_view escaped() {
    const size_t known = std::string_view("ntr\\'\"{}").find(rest_.front());
    if (known == std::string_view::npos) return "\\";
    rest_.remove_prefix(1);
    return std::string_view("\n\t\r\\'\"{}").substr(known, 1);
  }

  const Location& whole_;
  const Limits& limits_;
  std::string_view rest_;
  size_t depth_ = 0;
};

}  // namespace

Syntax parse(const Location& text, const Limits& limits) { return Parser(text, limits).parse_all(); }

}  // namespace penstock::dataflow
