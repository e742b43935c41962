#include <algorithm>
#include <numeric>

#include "expr/characters.h"
#include "expr/define.h"
#include "expr/like.h"
#include "expr/pattern_cache.h"
#include "expr/regex.h"
#include "lang/dataflow/library.h"

namespace penstock::dataflow {
namespace {

using Text = std::string_view;

Value position_of(Text wanted, Text text, int64_t start) {
  if (start < 1) return Value::integer(0);
  const size_t found = find_text(text, wanted, size_of_first(text, start - 1, Counting::code_points));
  return Value::integer(found == Text::npos ? 0 : 1 + length_of(text.substr(0, found), Counting::code_points));
}

class Like {
 public:
  explicit Like(const CallSite& /*site*/)
      : patterns_([](Text pattern) { return LikePattern(pattern, {.escape = "\\", .has_sets = false}); }) {}

  Value operator()(Text text, Text pattern) { return Value::boolean(patterns_.find(pattern)->match(text).has_value()); }

 private:
  PatternCache<LikePattern> patterns_;
};

// For the functions whose second argument is a regular expression.
class WithRegex {
 public:
  explicit WithRegex(const CallSite& site)
      : patterns_(site, 1, [limits = site.limits](Text pattern) { return Regex(pattern, {}, limits); }) {}

 protected:
  Value with(Text pattern, const auto& use) {
    Regex* regex = patterns_.find(pattern);
    return regex == nullptr ? Value::error("the regular expression is wrong") : use(*regex);
  }

  // Calls `visit` with the text before each match, and gives the text after the last, or an error.
  static Value for_each_match(Regex& regex, Text text, const auto& visit) {
    size_t done = 0;
    for (size_t from = 0; from <= text.size();) {
      const Value found = regex.match(text, from);
      if (found.is_error()) return found;
      if (!found.is_true()) break;
      const Text match = *regex.group(0);
      const auto start = static_cast<size_t>(match.data() - text.data());
      if (const Value problem = visit(text.substr(done, start - done)); problem.is_error()) return problem;
      from = done = start + match.size();
      if (match.empty()) from += std::max<size_t>(size_of_first(text.substr(done), 1, Counting::code_points), 1);
    }
    return Value::text(text.substr(done));
  }

  static Value no_such_group() { return Value::error("the regular expression has no such group"); }

 private:
  PatternCache<Regex> patterns_;
};

struct RegexMatch : WithRegex {
  using WithRegex::WithRegex;
  Value operator()(Text text, Text pattern) {
    return with(pattern, [&](Regex& regex) { return regex.match(text); });
  }
};

struct RegexExtract : WithRegex {
  using WithRegex::WithRegex;
  Value operator()(Text text, Text pattern, std::optional<int64_t> group) {
    return with(pattern, [&](Regex& regex) {
      const size_t number = group ? static_cast<size_t>(*group) : std::min<size_t>(regex.group_count(), 1);
      if (number > regex.group_count()) return no_such_group();
      const Value found = regex.match(text);
      return found.is_error() ? found : Value::text(regex.group(number).value_or(text.substr(0, 0)));
    });
  }
};

struct RegexSplit : WithRegex {
  using WithRegex::WithRegex;
  Value operator()(Text text, Text pattern, Workspace& out) {
    return with(pattern, [&](Regex& regex) {
      out.add(for_each_match(regex, text, [&](Text piece) {
        // As in Java, an empty match at the very start makes no piece.
        if (regex.group(0)->data() + regex.group(0)->size() != text.data()) out.add(Value::text(piece));
        return Value();
      }));
      return out.array();
    });
  }
};

struct RegexReplace : WithRegex {
  using WithRegex::WithRegex;
  Value operator()(Text text, Text pattern, Text replacement, Workspace& out) {
    return with(pattern, [&](Regex& regex) {
      out.append_text_of(for_each_match(regex, text, [&](Text before) {
        out.append(before);
        return out.failed() ? too_large() : append_replacement(regex, replacement, out);
      }));
      return out.text();
    });
  }

  // Takes the `1` of `$1` or the `{name}` of `${name}`. The group may not exist.
  static size_t take_group(const Regex& regex, Text& rest) {
    if (rest.starts_with('{')) {
      const Text name = rest.substr(1, rest.find('}') - 1);
      rest.remove_prefix(std::min(name.size() + 2, rest.size()));
      const std::vector<std::string> names = regex.group_names();
      return static_cast<size_t>(std::ranges::find(names, name) - names.begin());
    }
    const auto with_digit = [&](size_t number) { return number * 10 + static_cast<size_t>(rest.front() - '0'); };
    size_t number = 0;
    do {
      number = with_digit(number);
      rest.remove_prefix(1);
    } while (!rest.empty() && is_digit(rest.front()) && with_digit(number) <= regex.group_count());
    return number;
  }

  static Value append_replacement(const Regex& regex, Text rest, Workspace& out) {
    while (!rest.empty()) {
      const Text character = take_character(rest);
      if (character == "$" && !rest.empty() && (is_digit(rest.front()) || rest.front() == '{')) {
        const size_t number = take_group(regex, rest);
        if (number > regex.group_count()) return no_such_group();
        out.append(regex.group(number).value_or(""));
      } else {
        out.append(character == "\\" && !rest.empty() ? take_character(rest) : character);
      }
    }
    return {};
  }
};

constexpr auto soundex = [](Text text, Workspace& out) {
  // By letter. A vowel, 0, parts two like sounds; H and W do not.
  constexpr Text codes = "0123012-02245501262301-202";
  const auto letter = [](char c) { return static_cast<unsigned char>((c | 0x20) - 'a'); };
  if (text.empty() || letter(text.front()) >= codes.size()) return Value::text(text);
  out.append_character(U'A' + letter(text.front()));
  char last = codes[letter(text.front())];
  size_t missing = 3;
  for (const char c : text.substr(1)) {
    const char code = letter(c) < codes.size() ? codes[letter(c)] : '0';
    if (code == '-') continue;
    if (code != '0' && code != last && missing > 0) {
      out.append({&code, 1});
      --missing;
    }
    last = code;
  }
  out.append_repeated("0", missing);
  return out.text();
};

// Compares two texts in time that grows with the product of their lengths, which is why those are limited.
template <class Measure>
Function likeness(FunctionInfo info, Measure measure) {
  return define(std::move(info), [measure, left = std::u32string(), right = std::u32string()](Text a, Text b) mutable {
    constexpr size_t max_characters = 10'000;
    if (std::max(count_characters(a), count_characters(b)) > max_characters) {
      return Value::error("a text to compare has over 10,000 characters");
    }
    for (left.clear(); !a.empty();) left += code_point_of(take_character(a));
    for (right.clear(); !b.empty();) right += code_point_of(take_character(b));
    return measure(left, right);
  });
}

class EditDistance {
 public:
  Value operator()(const std::u32string& a, const std::u32string& b) {
    row_.resize(b.size() + 1);
    std::ranges::iota(row_, 0);
    for (const char32_t character : a) {
      int diagonal = row_[0]++;
      for (size_t j = 1; j <= b.size(); ++j) {
        diagonal =
            std::exchange(row_[j], std::min({row_[j] + 1, row_[j - 1] + 1, diagonal + int{character != b[j - 1]}}));
      }
    }
    return Value::integer(row_.back());
  }

 private:
  std::vector<int> row_;
};

class JaroWinkler {
 public:
  Value operator()(const std::u32string& a, const std::u32string& b) {
    if (a == b) return Value::real(1);
    const size_t reach = std::max<size_t>(std::max(a.size(), b.size()) / 2, 1) - 1;
    taken_.assign(b.size(), false);
    matched_.clear();
    for (size_t i = 0; i < a.size(); ++i) {
      for (size_t j = i - std::min(i, reach); j < std::min(b.size(), i + reach + 1); ++j) {
        if (taken_[j] || a[i] != b[j]) continue;
        taken_[j] = true;
        matched_ += a[i];
        break;
      }
    }
    if (matched_.empty()) return Value::real(0);
    double out_of_order = 0;
    for (size_t j = 0, next = 0; j < b.size(); ++j) out_of_order += taken_[j] && b[j] != matched_[next++] ? 1 : 0;
    const auto matches = static_cast<double>(matched_.size());
    const double jaro = (matches / static_cast<double>(a.size()) + matches / static_cast<double>(b.size()) +
                         (matches - out_of_order / 2) / matches) /
                        3;
    const auto prefix = static_cast<double>(std::ranges::mismatch(a, b).in1 - a.begin());
    return Value::real(jaro < 0.7 ? jaro : jaro + std::min(prefix, 4.0) * 0.1 * (1 - jaro));
  }

 private:
  std::vector<bool> taken_;
  std::u32string matched_;
};

}  // namespace

void add_matching(Library& library) {
  library.start_family("Searching and matching");
  library.add(
      define({"instr(text, wanted)", "The position of the first occurrence, or 0.", "instr('banana', 'na')", "3"},
             [](Text text, Text wanted) { return position_of(wanted, text, 1); }));
  library.add(
      define({"locate(wanted, text[, start])", "The same, from a position on.", "locate('na', 'banana', 4)", "5"},
             [](Text wanted, Text text, std::optional<int64_t> start) {
               return position_of(wanted, text, start.value_or(1));
             }));
  library.add(define({"startsWith(text, start)", "Whether it starts so.", "startsWith('banana', 'ba')", "true"},
                     [](Text text, Text start) { return Value::boolean(text.starts_with(start)); }));
  library.add(define({"endsWith(text, end)", "Whether it ends so.", "endsWith('banana', 'ba')", "false"},
                     [](Text text, Text end) { return Value::boolean(text.ends_with(end)); }));
  library.add(
      define<Like>({"like(text, pattern)", "Whether all of it fits a pattern of `%` and `_`, which `\\` makes plain.",
                    "like('banana', 'b_n%')", "true"}));
  library.add(define<RegexMatch>(
      {"regexMatch(text, regex)", "Whether some part of it matches.", "regexMatch('a12', `\\d+`)", "true"}));
  library.add(
      define<RegexMatch>({"rlike(text, regex)", "The same as `regexMatch`.", "rlike('a12', '^[0-9]')", "false"}));
  library.add(
      define<RegexExtract>({"regexExtract(text, regex[, group])",
                            "Group 1 of the first match, or the one given; 0 is the whole match. Empty if none.",
                            "regexExtract('6 and 8', `(\\d) and (\\d)`, 2)", R"("8")"}));
  library.add(define<RegexReplace>({"regexReplace(text, regex, new)", "Replaces every match. `$1` stands for a group.",
                                    "regexReplace('a1b22', `(\\d+)`, '<$1>')", R"("a<1>b<22>")"}));
  library.add(define<RegexSplit>({"regexSplit(text, regex)", "An array of the pieces between matches.",
                                  "regexSplit('a1b22', `\\d+`)", R"(["a","b",""])"}));
  library.add(
      define({"soundex(text)", "A code for how an English name sounds.", "soundex('Robert')", R"("R163")"}, soundex));
  library.add(
      likeness({"levenshtein(a, b)", "The fewest edits that make one the other. Each may have 10,000 characters.",
                "levenshtein('kitten', 'sitting')", "3"},
               EditDistance()));
  library.add(likeness({"jaroWinkler(a, b)", "Their likeness, from 0 to 1. Each may have 10,000 characters.",
                        "round(jaroWinkler('martha', 'marhta'), 3)", "0.961"},
                       JaroWinkler()));
}

}  // namespace penstock::dataflow
