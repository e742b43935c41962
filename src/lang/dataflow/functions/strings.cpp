#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>

#include "data/nested.h"
#include "expr/characters.h"
#include "expr/define.h"
#include "expr/guid.h"
#include "expr/text_edits.h"
#include "lang/dataflow/library.h"

namespace penstock::dataflow {
namespace {

using Text = std::string_view;

constexpr Counting characters = Counting::code_points;
constexpr int64_t far = INT32_MAX;

int64_t length(Text text) { return length_of(text, characters); }
int64_t bounded(int64_t count) { return std::clamp(count, -far, far); }

// A function of a text and a count that keeps the characters between the two positions that `range` gives.
template <class Range>
Function cut(FunctionInfo info, Range range) {
  return define(std::move(info), [range](Text text, int64_t count, Arena& arena) {
    const auto [from, to] = range(text, bounded(count));
    return Value::text(slice(text, from, to, characters, arena));
  });
}

constexpr auto substring = [](Text text, int64_t start, std::optional<int64_t> count, Arena& arena) {
  const int64_t from = start < 0 ? length(text) + bounded(start) : std::max<int64_t>(bounded(start) - 1, 0);
  return Value::text(slice(text, from, count ? from + bounded(*count) : far, characters, arena));
};

constexpr auto substring_index = [](Text text, Text delimiter, int64_t count) {
  if (delimiter.empty() || count == 0) return Value::text(text.substr(0, 0));
  size_t at = count > 0 ? Text::npos : text.size();
  for (int64_t left = std::abs(bounded(count)); left > 0; --left) {
    if (count < 0 && at == 0) return Value::text(text);
    at = count > 0 ? find_text(text, delimiter, at + 1) : text.rfind(delimiter, at - 1);
    if (at == Text::npos) return Value::text(text);
  }
  return Value::text(count > 0 ? text.substr(0, at) : text.substr(at + delimiter.size()));
};

enum class Ends : uint8_t { start, end, both };

Function trimmed(FunctionInfo info, Ends ends) {
  return define(std::move(info), [ends](Text text, std::optional<Text> unwanted) {
    const auto is_unwanted = [&](Text character) {
      return unwanted ? unwanted->contains(character) : is_white_space(code_point_of(character));
    };
    if (ends != Ends::end) text = strip_start(text, is_unwanted);
    return Value::text(ends == Ends::start ? text : strip_end(text, is_unwanted));
  });
}

Function padded(FunctionInfo info, Ends where) {
  return define(std::move(info), [where](Text text, int64_t wanted, Text pad, Workspace& out) {
    const int64_t missing = std::max<int64_t>(wanted, 0) - length(text);
    if (missing <= 0 || pad.empty()) return Value::text(slice(text, 0, wanted, characters, out.arena()));
    if (where == Ends::end) out.append(text);
    out.append_repeated(pad, static_cast<size_t>(missing / length(pad)));
    out.append(slice(pad, 0, missing % length(pad), characters, out.arena()));
    if (where == Ends::start) out.append(text);
    return out.text();
  });
}

constexpr auto concat = [](Rest parts, Workspace& out) {
  for (const Value part : parts) {
    if (part.is_null()) return Value();
    out.append_text_of(part);
  }
  return out.text();
};

constexpr auto concat_with_separator = [](Text separator, Rest parts, Workspace& out) {
  bool first = true;
  const auto append = [&](Value part) {
    if (!part.is_null() && !std::exchange(first, false)) out.append(separator);
    out.append_text_of(part);
  };
  for (const Value part : parts) {
    if (part.type() != Type::array) {
      append(part);
      continue;
    }
    for (const Value element : elements_of(part)) append(element);
  }
  return out.text();
};

constexpr auto capitalised = [](Text text, Workspace& out) {
  for (bool starts_word = true; !text.empty();) {
    const Text character = take_character(text);
    append_in_case(character, starts_word ? LetterCase::upper : LetterCase::lower, out);
    starts_word = is_white_space(code_point_of(character));
  }
  return out.text();
};

constexpr auto split_at = [](Text text, Text delimiter, Workspace& out) {
  if (delimiter.empty()) {
    while (!text.empty()) out.add(Value::text(take_character(text)));
    return out.array();
  }
  for (size_t end = 0; (end = find_text(text, delimiter)) != Text::npos; text.remove_prefix(end + delimiter.size())) {
    out.add(Value::text(text.substr(0, end)));
  }
  out.add(Value::text(text));
  return out.array();
};

constexpr auto decomposed = [](Text text, Workspace& out) {
  if (is_ascii(text)) return Value::text(text);
  uint8_t* bytes = nullptr;
  const auto size =
      utf8proc_map(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text), &bytes, UTF8PROC_DECOMPOSE);
  const std::unique_ptr<uint8_t, decltype(&std::free)> owner(bytes, std::free);
  if (size < 0) return too_large();
  out.append({reinterpret_cast<const char*>(bytes), static_cast<size_t>(size)});
  return out.text();
};

class RandomGuid {
 public:
  explicit RandomGuid(const CallSite& /*site*/) {
    std::random_device entropy;
    std::seed_seq seed{entropy(), entropy(), entropy(), entropy(), entropy(), entropy(), entropy(), entropy()};
    random_.seed(seed);
  }

  Value operator()(Arena& arena) { return make_guid(random_(), random_(), arena); }

 private:
  std::mt19937_64 random_;
};

void add_parts(Library& library) {
  library.add(define({"length(text)", "The number of characters.", "length('café ')", "5"},
                     [](Text text) { return Value::integer(length(text)); }));
  library.add(cut({"left(text, count)", "The first characters.", "left('abcde', 2)", R"("ab")"},
                  [](Text, int64_t count) { return std::pair(0, count); }));
  library.add(cut({"right(text, count)", "The last characters.", "right('abcde', 2)", R"("de")"},
                  [](Text text, int64_t count) { return std::pair(length(text) - count, far); }));
  library.add(cut({"dropLeft(text, count)", "Without the first characters.", "dropLeft('abcde', 2)", R"("cde")"},
                  [](Text, int64_t count) { return std::pair(count, far); }));
  library.add(cut({"dropRight(text, count)", "Without the last characters.", "dropRight('abcde', 2)", R"("abc")"},
                  [](Text text, int64_t count) { return std::pair(0, length(text) - count); }));
  library.add(define(
      {"substring(text, start[, count])", "The characters from a position on. A negative one counts from the end.",
       "substring('abcde', 2, 3)", R"("bcd")"},
      substring));
  library.add(define({"substringIndex(text, delimiter, count)",
                      "All before so many delimiters or, for a negative count, after so many from the end.",
                      "substringIndex('a-b-c', '-', -2)", R"("b-c")"},
                     substring_index));
  library.add(define({"split(text, delimiter)", "An array of the pieces between plain delimiters.",
                      "split('a.b.', '.')", R"(["a","b",""])"},
                     split_at));
  library.add(trimmed({"trim(text[, characters])", "Without white space, or those characters, at either end.",
                       "trim('!-a!b-', '-!')", R"("a!b")"},
                      Ends::both));
  library.add(trimmed({"ltrim(text[, characters])", "The same at the start.", "ltrim(' a ')", R"("a ")"}, Ends::start));
  library.add(trimmed({"rtrim(text[, characters])", "The same at the end.", "rtrim(' a ')", R"(" a")"}, Ends::end));
  library.add(define({"ascii(text)", "The code point of the first character, or 0.", "ascii('A')", "65"},
                     [](Text text) { return Value::integer(text.empty() ? 0 : code_point_of(text)); }));
}

void add_changes(Library& library) {
  library.share({"lower(text)", "In small letters.", "lower('ÉCOLE')", R"("école")"}, "LOWER");
  library.share({"upper(text)", "In capitals.", "upper('école')", R"("ÉCOLE")"}, "UPPER");
  library.add(define(
      {"initCap(text)", "With a capital to begin each word, and no others.", "initCap('coOL tea')", R"("Cool Tea")"},
      capitalised));
  library.share({"reverse(text)", "Back to front.", "reverse('abc')", R"("cba")"}, "REVERSE");
  library.add(
      padded({"lpad(text, length, pad)", "Padded at the start, or cut, to a length.", "lpad('7', 3, '0')", R"("007")"},
             Ends::start));
  library.add(
      padded({"rpad(text, length, pad)", "Padded at the end, or cut, to a length.", "rpad('a', 4, '<>')", R"("a<><")"},
             Ends::end));
  library.add(define(
      {"replace(text, old[, new])", "Replaces, or removes, every occurrence.", "replace('a-b-c', '-')", R"("abc")"},
      [](Text text, Text old, std::optional<Text> with, Workspace& out) {
        return replace_all(text, old, with.value_or(""), out);
      }));
  library.add(define({"translate(text, from, to)",
                      "Replaces each character of `from` by its counterpart in `to`, and removes those with none.",
                      "translate('(a)', '()', '[')", R"("[a")"},
                     [](Text text, Text from, Text to, Workspace& out) { return translate(text, from, to, out); }));
  library.add(define({"normalize(text)", "With accents parted from their letters.",
                      R"(regexReplace(normalize('café'), '\p{M}', ''))", R"("cafe")"},
                     decomposed));
}

}  // namespace

void add_strings(Library& library) {
  library.start_family("Strings");
  library.add(
      define({"concat(text, ...)", "Joins strings. Null if any is.", "concat('a', 'b', 'c')", R"("abc")"}, concat));
  library.add(
      define({"concatWS(separator, text, ...)", "Joins strings, and arrays of them, with a separator. Skips nulls.",
              "concatWS('-', 'a', null, ['b', 'c'])", R"("a-b-c")"},
             concat_with_separator));
  add_parts(library);
  add_changes(library);
  library.add(define({"char(code)", "The character with that code, modulo 256.", "char(65)", R"("A")"},
                     [](int64_t code, Workspace& out) {
                       if (code >= 0) out.append_character(static_cast<char32_t>(code % 256));
                       return out.text();
                     }));
  library.add(define<RandomGuid>({.signature = "uuid()",
                                  .description = "A random UUID, another in each run.",
                                  .example = "length(uuid())",
                                  .example_result = "36",
                                  .varies = true}));
}

}  // namespace penstock::dataflow
