#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/limits.h"
#include "data/value.h"

namespace penstock {

// A compiled pattern and its latest match. For one thread.
class Regex {
 public:
  struct Options {
    bool whole = false;  // Must match all of the text.
    bool ignore_case = false;
    bool dot_matches_newline = false;
  };

  // Throws an authoring Error if `pattern` is no regular expression.
  Regex(std::string_view pattern, Options options, const Limits& limits);
  Regex(Regex&& other) noexcept;
  Regex& operator=(Regex&& other) noexcept;
  ~Regex();

  // Not counting group 0, the whole match.
  size_t group_count() const { return group_count_; }
  // By number; empty for a group with no name.
  std::vector<std::string> group_names() const;

  // Searches valid UTF-8 from the character at byte `from`. A boolean, or an error past max_regex_steps.
  Value match(std::string_view text, size_t from = 0);
  // After a match: the stretch of the text that a group took, unless it took no part.
  std::optional<std::string_view> group(size_t number) const {
    const size_t start = offsets_[2 * number];
    if (number >= groups_set_ || start == SIZE_MAX) return std::nullopt;
    return std::string_view(text_ + start, offsets_[2 * number + 1] - start);
  }

 private:
  struct Compiled;

  std::unique_ptr<Compiled> compiled_;
  size_t group_count_ = 0;
  size_t groups_set_ = 0;
  const size_t* offsets_ = nullptr;
  const char* text_ = nullptr;
};

}  // namespace penstock
