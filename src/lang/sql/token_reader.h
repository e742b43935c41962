#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "lang/sql/lexer.h"
#include "lang/sql/syntax.h"

namespace penstock::sql {

// The parsers' place in a script. A phrase is keywords or symbols with spaces between them, such as "GROUP BY".
class TokenReader {
 public:
  TokenReader(const Location& script, const Limits& limits);

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool at(Token::Kind kind, size_t ahead = 0) const { return peek(ahead).kind == kind; }
  bool at(std::string_view phrase, size_t ahead = 0) const { return length_of(phrase, ahead) > 0; }
  // At something that can be a name with no AS before it.
  bool at_name() const;
  // The next token follows the last with no space between.
  bool touches_previous() const;

  Name take();
  bool accept(std::string_view phrase);
  void expect(std::string_view phrase, std::string_view hint = {});
  Name expect_name(std::string_view what);
  uint64_t expect_count(std::string_view what);
  std::optional<Name> accept_alias();

  size_t position() const { return next_; }
  void rewind(size_t position) { next_ = position; }
  Location here() const { return location_of(peek()); }
  // The tokens taken since `position`.
  Location since(size_t position) const;

  // "Expected <what>". A likelier cause that the nearby tokens show replaces the hint.
  [[noreturn]] void fail(std::string_view what, std::string_view hint = {}) const;

  // What `item` reads, once and again after each comma.
  template <class Read>
  auto list(Read item, size_t most = max_list_size) {
    std::vector<decltype(item())> items;
    do {
      if (items.size() == most) refuse_long_list();
      items.push_back(item());
    } while (accept(","));
    return items;
  }

  // One level of nesting, for as long as it lives.
  class Nesting {
   public:
    explicit Nesting(TokenReader& reader);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --reader_.depth_; }

   private:
    TokenReader& reader_;
  };
  void check_depth(size_t depth) const;

 private:
  // In tokens; 0 if the phrase is not there.
  size_t length_of(std::string_view phrase, size_t ahead) const;
  Location location_of(const Token& token) const { return {source_, token.offset, token.length}; }
  std::string likely_cause(std::string_view what) const;
  [[noreturn]] void refuse_long_list() const;

  std::shared_ptr<const SourceText> source_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  std::optional<size_t> last_bare_alias_;
  size_t depth_ = 0;
  size_t max_depth_;
};

}  // namespace penstock::sql
