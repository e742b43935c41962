#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"

namespace penstock::sql {

struct Token {
  enum class Kind : uint8_t {
    word,         // A keyword or a bare name.
    quoted_name,  // In brackets or double quotes.
    text,
    number,
    symbol,
    end,
  };
  Kind kind = Kind::end;
  std::string text;   // Without its quotes.
  size_t offset = 0;  // In the source text.
  size_t length = 0;
};

// The last token is an `end`.
std::vector<Token> tokenise(const Location& script);

}  // namespace penstock::sql
