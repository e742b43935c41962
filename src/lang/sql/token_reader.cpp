#include "lang/sql/token_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"
#include "base/units.h"

namespace penstock::sql {
namespace {

constexpr auto reserved_words = std::to_array<std::string_view>({
    "AND",
    "AS",
    "BETWEEN",
    "BY",
    "CASE",
    "CROSS",
    "DISTINCT",
    "ELSE",
    "FROM",
    "HAVING",
    "IN",
    "INNER",
    "INTO",
    "IS",
    "JOIN",
    "LIKE",
    "NOT",
    "NULL",
    "ON",
    "OR",
    "OUTER",
    "OVER",
    "SELECT",
    "THEN",
    "UNION",
    "WHEN",
    "WHERE",
    "WITH",
    "MATCH_RECOGNIZE",
});

// The first word of each is a name anywhere else.
constexpr auto clause_openings = std::to_array<std::string_view>({
    "GROUP BY",
    "ORDER BY",
    "PARTITION BY",
    "TIMESTAMP BY",
    "LEFT JOIN",
    "LEFT OUTER",
    "RIGHT JOIN",
    "RIGHT OUTER",
    "FULL JOIN",
    "FULL OUTER",
    "CREATE TABLE",
    "LIMIT DURATION",
    "AFTER MATCH",
    "EXCEPT SELECT",
    "INTERSECT SELECT",
});

bool is_reserved(const Token& token) {
  return token.kind == Token::Kind::word &&
         std::ranges::any_of(reserved_words, [&](std::string_view word) { return same_name(word, token.text); });
}

// "Did you mean" the keyword that `token` is a slip for, or the start of.
std::string suggest_keyword(const Token& token) {
  if (token.kind != Token::Kind::word || token.text.size() < 3 || is_reserved(token)) return "";
  for (const std::string_view opening : clause_openings) {
    if (same_name(token.text, split(opening, ' ').front())) return fmt::format("Did you mean '{}'?", opening);
  }
  std::vector<std::string> keywords = {"GROUP",  "ORDER",    "PARTITION", "TIMESTAMP", "LEFT", "LIMIT", "APPLY",
                                       "CREATE", "MEASURES", "PATTERN",   "DEFINE",    "END",  "DESC"};
  for (const std::string_view word : reserved_words) {
    if (word.size() > 2) keywords.emplace_back(word);
  }
  // Few slips are in the first letter, and a word cut short is the likeliest of all.
  const auto starts_alike = [&](std::string_view keyword, size_t length) {
    return same_name(keyword.substr(0, length), std::string_view(token.text).substr(0, length));
  };
  for (std::string& keyword : keywords) {
    if (starts_alike(keyword, token.text.size())) return suggest_nearest(token.text, {&keyword, 1});
  }
  const std::string nearest = suggest(token.text, keywords);
  std::erase_if(keywords, [&](const std::string& keyword) { return !starts_alike(keyword, 1); });
  return nearest == suggest_nearest(token.text, keywords) ? nearest : "";
}

}  // namespace

TokenReader::TokenReader(const Location& script, const Limits& limits)
    : source_(script.source), max_depth_(std::min(limits.max_depth, deepest_nesting)) {
  if (script.length > limits.max_source_size) {
    refuse({source_, script.offset}, fmt::format("The query is longer than {}", format_size(limits.max_source_size)),
           "Raise the setting max_source_size.");
  }
  tokens_ = tokenise(script);
}

size_t TokenReader::length_of(std::string_view phrase, size_t ahead) const {
  for (size_t length = 1;; ++length) {
    const Token& token = peek(ahead + length - 1);
    const size_t space = phrase.find(' ');
    if (token.kind != Token::Kind::word && token.kind != Token::Kind::symbol) return 0;
    if (!same_name(token.text, phrase.substr(0, space))) return 0;
    if (space == std::string_view::npos) return length;
    phrase.remove_prefix(space + 1);
  }
}

bool TokenReader::at_name() const {
  if (!at(Token::Kind::word)) return at(Token::Kind::quoted_name);
  return !is_reserved(peek()) && !(at("LIMIT") && at(Token::Kind::number, 1)) &&
         std::ranges::none_of(clause_openings, [&](std::string_view opening) { return at(opening); });
}

bool TokenReader::touches_previous() const {
  return next_ > 0 && tokens_[next_ - 1].offset + tokens_[next_ - 1].length == peek().offset;
}

Name TokenReader::take() {
  const Token& token = tokens_[next_++];
  return {token.text, location_of(token)};
}

bool TokenReader::accept(std::string_view phrase) {
  const size_t length = length_of(phrase, 0);
  next_ += length;
  return length > 0;
}

void TokenReader::expect(std::string_view phrase, std::string_view hint) {
  if (!accept(phrase)) fail(phrase.size() == 1 ? fmt::format("'{}'", phrase) : std::string(phrase), hint);
}

Name TokenReader::expect_name(std::string_view what) {
  if (!at_name()) fail(what, "A name that is a keyword or holds other characters goes in [brackets].");
  return take();
}

uint64_t TokenReader::expect_count(std::string_view what) {
  const std::string& digits = peek().text;
  uint64_t count = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
  if (!at(Token::Kind::number) || error != std::errc() || end != digits.data() + digits.size()) {
    fail(what, "Write a whole number.");
  }
  ++next_;
  return count;
}

std::optional<Name> TokenReader::accept_alias() {
  if (accept("AS")) {
    const bool is_word = at(Token::Kind::word) && !at("FROM") && !at("INTO");
    return is_word || at(Token::Kind::text) ? take() : expect_name("a name after AS");
  }
  if (!at_name() && !at(Token::Kind::text)) return std::nullopt;
  last_bare_alias_ = next_;
  return take();
}

Location TokenReader::since(size_t position) const {
  return location_of(tokens_[position]).through(location_of(tokens_[next_ - 1]));
}

std::string TokenReader::likely_cause(std::string_view what) const {
  const Token& previous = tokens_[next_ == 0 ? 0 : next_ - 1];
  if (previous.text == "," && (is_reserved(peek()) || at(")") || at(Token::Kind::end))) {
    return "Remove the comma before it. A name that is a keyword goes in [brackets].";
  }
  if (at("-") && touches_previous()) return "A name with a hyphen goes in [brackets].";
  if (what.ends_with("')'") && at(Token::Kind::end)) return "A parenthesis is never closed.";
  return suggest_keyword(peek());
}

void TokenReader::fail(std::string_view what, std::string_view hint) const {
  // A misspelled keyword reads as an alias, so that the trouble shows only after it.
  if (last_bare_alias_ && *last_bare_alias_ + 1 == next_) {
    const Token& alias = tokens_[*last_bare_alias_];
    if (std::string fix = suggest_keyword(alias); !fix.empty()) {
      refuse(location_of(alias), fmt::format("'{}' is not a keyword here", alias.text), std::move(fix));
    }
  }
  const std::string cause = likely_cause(what);
  const std::string found = at(Token::Kind::end)
                                ? "the query ends"
                                : fmt::format("found {}", at(Token::Kind::text) ? "text" : "'" + peek().text + "'");
  refuse(here(), fmt::format("Expected {}, but {}", what, found), cause.empty() ? std::string(hint) : cause);
}

void TokenReader::refuse_long_list() const {
  refuse(here(), fmt::format("A list can hold at most {}", format_count(max_list_size, "item")));
}

void TokenReader::check_depth(size_t depth) const {
  if (depth <= max_depth_) return;
  refuse(here(), fmt::format("The query is nested more than {} levels deep", max_depth_),
         "Flatten it, or raise the setting max_depth.");
}

TokenReader::Nesting::Nesting(TokenReader& reader) : reader_(reader) {
  reader.check_depth(reader.depth_ + 1);
  ++reader.depth_;
}

}  // namespace penstock::sql
