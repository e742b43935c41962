#include "lang/sql/match_parser.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace penstock::sql {
namespace {

using Pattern = Match::Pattern;

// With each counted repeat written out.
constexpr uint64_t max_pattern_size = 1000;

class PatternParser {
 public:
  PatternParser(TokenReader& tokens, std::vector<Name>& variables) : tokens_(tokens), variables_(variables) {}

  Pattern group() {
    const TokenReader::Nesting nesting(tokens_);
    tokens_.expect("(");
    Pattern either{.kind = Pattern::Kind::either};
    do {
      either.parts.push_back(sequence());
    } while (tokens_.accept("|"));
    tokens_.expect(")", "A pattern has variables, '.', '|', parentheses, and one of *, +, ? or {min,max} after each.");
    return unless_alone(std::move(either));
  }

 private:
  static Pattern unless_alone(Pattern whole) {
    return whole.parts.size() == 1 ? std::move(whole.parts.front()) : std::move(whole);
  }

  Pattern sequence() {
    Pattern parts{.kind = Pattern::Kind::sequence};
    do {
      parts.parts.push_back(repeated());
    } while (tokens_.at_name() || tokens_.at(".") || tokens_.at("("));
    return unless_alone(std::move(parts));
  }

  Pattern repeated() {
    const size_t start = tokens_.position();
    const uint64_t size_before = size_;
    Pattern repeat{.kind = Pattern::Kind::repeat};
    repeat.parts.push_back(tokens_.at("(") ? group() : single());
    if (tokens_.accept("+")) {
      repeat.min = 1;
    } else if (tokens_.accept("?")) {
      repeat.max = 1;
    } else if (tokens_.accept("{")) {
      read_counts(repeat);
      size_ = size_before + (size_ - size_before) * std::max(repeat.max.value_or(repeat.min), 1U);
    } else if (!tokens_.accept("*")) {
      repeat = unless_alone(std::move(repeat));
    }
    if (size_ > max_pattern_size) {
      refuse(
          tokens_.since(start),
          fmt::format("With its repeats written out, the pattern has over {}", format_count(max_pattern_size, "part")),
          "Use + or *, which LIMIT DURATION bounds.");
    }
    return repeat;
  }

  void read_counts(Pattern& repeat) {
    const size_t start = tokens_.position();
    const auto count = [&] {
      return static_cast<uint32_t>(std::min(tokens_.expect_count("a number of repeats"), max_pattern_size + 1));
    };
    repeat.min = tokens_.at(",") ? 0 : count();
    if (!tokens_.accept(",")) {
      repeat.max = repeat.min;
    } else if (!tokens_.at("}")) {
      repeat.max = count();
    }
    if (repeat.max && (*repeat.max == 0 || *repeat.max < repeat.min)) {
      refuse(tokens_.since(start), "No number of repeats fits here",
             "Write {min,max}, with max at least min and at least 1.");
    }
    tokens_.expect("}");
  }

  Pattern single() {
    ++size_;
    if (tokens_.accept(".")) return {.kind = Pattern::Kind::any_row};
    Name name = tokens_.expect_name("a pattern variable");
    const auto known =
        std::ranges::find_if(variables_, [&](const Name& other) { return same_name(other.text, name.text); });
    const auto number = static_cast<size_t>(known - variables_.begin());
    if (known == variables_.end()) variables_.push_back(std::move(name));
    return {.kind = Pattern::Kind::variable, .variable = number};
  }

  TokenReader& tokens_;
  std::vector<Name>& variables_;
  uint64_t size_ = 0;
};

}  // namespace

MatchClause parse_match(TokenReader& tokens, ExpressionParser& expressions) {
  MatchClause match{.where = tokens.take().where};
  tokens.expect("(");
  if (tokens.accept("PARTITION BY")) match.partition = expressions.expressions();
  tokens.expect("LIMIT", "Say how long a match may last: LIMIT DURATION(minute, 1).");
  match.limit = expressions.expression();
  if (match.partition.empty() && tokens.accept("PARTITION BY")) match.partition = expressions.expressions();

  tokens.expect("MEASURES", "List the columns of a match: MEASURES Last(A.field) AS name.");
  match.measures = tokens.list([&] {
    ExpressionPtr value = expressions.expression();
    if (!tokens.at("AS")) tokens.fail("AS", "Each measure needs a name.");
    return NamedExpression{tokens.accept_alias(), std::move(value)};
  });
  if (tokens.accept("AFTER MATCH")) tokens.expect("SKIP TO NEXT ROW", "There is no other way to skip.");
  tokens.expect("PATTERN");
  match.pattern = PatternParser(tokens, match.variables).group();
  if (tokens.accept("DEFINE")) {
    match.definitions = tokens.list([&] {
      Name variable = tokens.expect_name("a pattern variable");
      tokens.expect("AS");
      return NamedExpression{std::move(variable), expressions.expression()};
    });
  }
  tokens.expect(")");
  match.alias = tokens.accept_alias();
  return match;
}

}  // namespace penstock::sql
