#include "lang/sql/lexer.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "data/json_text.h"

namespace penstock::sql {
namespace {

constexpr std::string_view no_break_space = "\xC2\xA0";
constexpr std::string_view single_symbols = "(),.;+-*/%&|^~=<>{}?";
constexpr std::array<std::string_view, 6> double_symbols = {"<>", "!=", "<=", ">=", "!<", "!>"};

// What other languages and word processors put in queries, and what to write instead.
constexpr std::string_view use_plain_quotes = "Put text in plain single quotes, and names in [brackets].";
constexpr std::array<std::pair<std::string_view, std::string_view>, 10> foreign_symbols = {{
    {"==", "Compare with a single =."},
    {"&&", "Write AND."},
    {"||", "Write OR for either of two conditions, and + or CONCAT to join texts."},
    {"::", "Write CAST(value AS type)."},
    {"//", "A comment starts with --."},
    {"`", use_plain_quotes},
    {"\u2018", use_plain_quotes},
    {"\u2019", use_plain_quotes},
    {"\u201C", use_plain_quotes},
    {"\u201D", use_plain_quotes},
}};

class Lexer {
 public:
  explicit Lexer(const Location& script) : script_(script), rest_(script.text()) {}

  std::vector<Token> run() {
    if (!is_valid_utf8(rest_)) fail(0, "The query is not valid UTF-8", "Save it in that encoding.");
    while (skip_blank(), !rest_.empty()) read_token();
    // Just after the last token, which is where something is missing.
    const size_t end = tokens_.empty() ? script_.offset : tokens_.back().offset + tokens_.back().length;
    tokens_.push_back({.offset = end});
    return std::move(tokens_);
  }

 private:
  size_t offset() const { return script_.offset + script_.length - rest_.size(); }
  char at(size_t index) const { return index < rest_.size() ? rest_[index] : '\0'; }

  [[noreturn]] void fail(size_t length, std::string message, std::string_view hint) const {
    throw Error::authoring(std::move(message), {script_.source, offset(), length}, std::string(hint));
  }

  void take(Token::Kind kind, size_t length, std::string text) {
    tokens_.push_back({kind, std::move(text), offset(), length});
    rest_.remove_prefix(length);
  }
  void take(Token::Kind kind, size_t length) { take(kind, length, std::string(rest_.substr(0, length))); }

  bool skip(std::string_view prefix) {
    const bool found = rest_.starts_with(prefix);
    if (found) rest_.remove_prefix(prefix.size());
    return found;
  }

  void skip_blank() {
    while (!rest_.empty()) {
      if (is_space(rest_.front())) {
        rest_.remove_prefix(1);
      } else if (skip("--")) {
        rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
      } else if (rest_.starts_with("/*")) {
        const size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) fail(2, "This comment never ends", "Close it with */.");
        rest_.remove_prefix(end + 2);
      } else if (!skip(byte_order_mark) && !skip(no_break_space)) {
        return;
      }
    }
  }

  bool is_word_byte(size_t index) const {
    const char c = at(index);
    if ((c & 0x80) != 0) return !rest_.substr(index).starts_with(no_break_space);
    return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '@';
  }

  void read_token() {
    for (const auto& [symbol, hint] : foreign_symbols) {
      if (rest_.starts_with(symbol)) fail(symbol.size(), fmt::format("{} has no meaning here", symbol), hint);
    }
    const char first = at(0);
    if (first == '\'') return read_quoted(Token::Kind::text, 1, '\'');
    if ((first == 'N' || first == 'n') && at(1) == '\'') return read_quoted(Token::Kind::text, 2, '\'');
    if (first == '"') return read_quoted(Token::Kind::quoted_name, 1, '"');
    if (first == '[') return read_quoted(Token::Kind::quoted_name, 1, ']');
    if (is_digit(first) || (first == '.' && is_digit(at(1)))) return read_number();
    if (is_word_byte(0)) return take(Token::Kind::word, end_of_word(0));
    if (std::ranges::contains(double_symbols, rest_.substr(0, 2))) return take(Token::Kind::symbol, 2);
    if (single_symbols.contains(first)) return take(Token::Kind::symbol, 1);
    fail(1, "This character has no meaning here", "A name that holds it goes in [brackets].");
  }

  size_t end_of_word(size_t index) const {
    while (is_word_byte(index)) ++index;
    return index;
  }

  size_t end_of_digits(size_t index) const {
    while (is_digit(at(index))) ++index;
    return index;
  }

  void read_number() {
    size_t end = end_of_digits(0);
    if (at(end) == '.') end = end_of_digits(end + 1);
    if (at(end) == 'e' || at(end) == 'E') {
      const size_t exponent = end + (at(end + 1) == '+' || at(end + 1) == '-' ? 2 : 1);
      if (is_digit(at(exponent))) end = end_of_digits(exponent);
    }
    if (is_word_byte(end)) {
      fail(end_of_word(end), "This is not a number", "A name that starts with a digit goes in [brackets].");
    }
    take(Token::Kind::number, end);
  }

  // Inside, a doubled closing mark stands for itself.
  void read_quoted(Token::Kind kind, size_t start, char closing) {
    std::string text;
    for (size_t from = start;; ++from) {
      const size_t end = rest_.find(closing, from);
      if (end == std::string_view::npos) {
        fail(start, fmt::format("This {} never ends", kind == Token::Kind::text ? "text" : "name"),
             fmt::format("Close it with {0}. Write {0}{0} for one inside it.", closing));
      }
      text += rest_.substr(from, end - from);
      from = end + 1;
      if (at(from) != closing) return take(kind, from, std::move(text));
      text += closing;
    }
  }

  const Location& script_;
  std::string_view rest_;
  std::vector<Token> tokens_;
};

}  // namespace

std::vector<Token> tokenise(const Location& script) { return Lexer(script).run(); }

}  // namespace penstock::sql
