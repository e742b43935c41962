#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace penstock {

// A pattern of `%`, `_` and `[a-c]`. It never backtracks: at worst it takes the text's length times its own.
class LikePattern {
 public:
  struct Syntax {
    std::string_view escape;  // The character that makes the next one plain, if any.
    bool has_sets = true;
  };

  LikePattern(std::string_view pattern, Syntax syntax);

  // If all of `text` matches: the offset of what follows a leading `%`.
  std::optional<size_t> match(std::string_view text) const;

 private:
  // Plain text or, with none, one character that is in the ranges or is not.
  struct Piece {
    std::string text;
    std::vector<std::pair<char32_t, char32_t>> ranges;
    bool negated = false;
  };
  // What lies between two `%`.
  struct Run {
    std::vector<Piece> pieces;
    size_t characters = 0;
  };

  static std::optional<Piece> take_set(std::string_view& pattern);
  static bool take_run(const Run& run, std::string_view& text);
  static const char* seek_run(const Run& run, std::string_view& text);

  std::vector<Run> runs_;
};

}  // namespace penstock
