#include "base/error.h"
#include "expr/characters.h"
#include "expr/define.h"
#include "expr/functions/families.h"
#include "expr/like.h"
#include "expr/pattern_cache.h"
#include "expr/regex.h"

namespace penstock {
namespace {

using Text = std::string_view;

// The position of the character at a byte offset, or 0 for npos.
Value position(Text text, size_t offset) {
  return Value::integer(offset == Text::npos ? 0 : 1 + length_of(text.substr(0, offset), Counting::utf16_units));
}

Value char_index(Text wanted, Text text, int64_t start) {
  const size_t from = size_of_first(text, std::max<int64_t>(start, 1) - 1, Counting::utf16_units);
  return position(text, wanted.empty() ? Text::npos : find_text(text, wanted, from));
}

class Like {
 public:
  explicit Like(const CallSite& site) : patterns_(with_escape("")) {
    const std::optional<Value> escape = site.constants.size() > 2 ? site.constants[2] : std::nullopt;
    if (escape && escape->is_textual() && count_characters(escape->bytes()) != 1) {
      throw Error::authoring("ESCAPE takes exactly one character", {}, "Write, for example, LIKE '50!%' ESCAPE '!'.");
    }
  }

  Value operator()(Text text, Text pattern, std::optional<Text> escape) {
    if (escape && count_characters(*escape) != 1) return Value::error("the escape is not one character");
    if (escape && *escape != escape_) {
      escape_ = *escape;
      patterns_ = with_escape(escape_);
    }
    return Value::boolean(patterns_.find(pattern)->match(text).has_value());
  }

 private:
  static PatternCache<LikePattern> with_escape(const std::string& escape) {
    return PatternCache<LikePattern>([escape](Text pattern) { return LikePattern(pattern, {.escape = escape}); });
  }

  std::string escape_;
  PatternCache<LikePattern> patterns_;
};

class PatternIndex {
 public:
  explicit PatternIndex(const CallSite& /*site*/) : patterns_([](Text pattern) { return LikePattern(pattern, {}); }) {}

  Value operator()(Text pattern, Text text) {
    return position(text, patterns_.find(pattern)->match(text).value_or(Text::npos));
  }

 private:
  PatternCache<LikePattern> patterns_;
};

class RegexMatch {
 public:
  explicit RegexMatch(const CallSite& site)
      : patterns_([limits = site.limits](Text pattern) {
          return Regex(pattern, {.ignore_case = true, .dot_matches_newline = true}, limits);
        }) {}

  Value operator()(Text text, Text pattern) {
    Regex* regex = patterns_.find(pattern);
    const Value found = regex == nullptr ? Value::boolean(false) : regex->match(text);
    if (found.is_error()) return found;
    return position(text, found.is_true() ? static_cast<size_t>(regex->group(0)->data() - text.data()) : Text::npos);
  }

 private:
  PatternCache<Regex> patterns_;
};

}  // namespace

void add_searches(FunctionRegistry& functions) {
  functions.start_family("Searching text");
  functions.add(define<Like>({"$like"}));
  functions.add(define({"CHARINDEX(wanted, text[, start])", "The position of the first occurrence, or 0.",
                        "CHARINDEX('c', 'abcabc', 4)", "6"},
                       [](Text wanted, Text text, std::optional<int64_t> start) {
                         return char_index(wanted, text, start.value_or(1));
                       }));
  functions.add(define<PatternIndex>({"PATINDEX(pattern, text)",
                                      "The position of a `LIKE` pattern, or 0. An end without `%` is anchored.",
                                      "PATINDEX('%[0-9]%', 'ab3d')", "3"}));
  functions.add(define<RegexMatch>({"REGEXMATCH(text, regex)",
                                    "The position of the first match, or 0, which a bad regular expression gives too. "
                                    "Case is ignored, and `.` matches a line end.",
                                    "REGEXMATCH('xxABc', 'a.c')", "3"}));
}

}  // namespace penstock
