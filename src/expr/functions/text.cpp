#include <algorithm>

#include "expr/characters.h"
#include "expr/define.h"
#include "expr/functions/families.h"
#include "expr/text_edits.h"

namespace penstock {
namespace {

using Text = std::string_view;

constexpr Counting units = Counting::utf16_units;
constexpr auto is_blank = [](Text character) { return is_white_space(code_point_of(character)); };

// Keeps sums of positions from overflowing.
int64_t bounded(__int128_t position) { return static_cast<int64_t>(std::clamp<__int128_t>(position, -1, INT32_MAX)); }

Value negative_count() { return Value::error("the count of characters is negative"); }

Value substring(Text text, int64_t start, int64_t count, Arena& arena) {
  if (count < 0) return negative_count();
  const __int128_t from = __int128_t{start} - 1;
  return Value::text(slice(text, bounded(from), bounded(from + count), units, arena));
}

Value rightmost(Text text, int64_t count, Arena& arena) {
  if (count < 0) return negative_count();
  return Value::text(slice(text, length_of(text, units) - count, INT32_MAX, units, arena));
}

Value stuff(Text text, int64_t start, int64_t count, Text inserted, Workspace& out) {
  if (count < 0) return negative_count();
  const int64_t from = std::max<int64_t>(start, 1) - 1;
  if (from >= length_of(text, units)) return out.text();
  out.append(slice(text, 0, from, units, out.arena()));
  out.append(inserted);
  out.append(slice(text, bounded(__int128_t{from} + count), INT32_MAX, units, out.arena()));
  return out.text();
}

Value reversed(Text text, Arena& arena) {
  char* out = arena.allocate(text.size());
  if (is_ascii(text)) return Value::text({out, std::ranges::reverse_copy(text, out).out});
  char* end = out;
  while (!text.empty()) end = std::ranges::copy(take_last_character(text), end).out;
  return Value::text({out, end});
}

Value repeated(Text text, int64_t count, Workspace& out) {
  if (count < 0) return {};
  out.append_repeated(text, static_cast<size_t>(count));
  return out.text();
}

Value joined(Value separator, Rest parts, Workspace& out) {
  bool first = true;
  for (const Value part : parts) {
    if (part.is_null()) continue;
    if (!std::exchange(first, false)) out.append_text_of(separator);
    out.append_text_of(part);
  }
  return out.text();
}

Function in_case(FunctionInfo info, LetterCase wanted) {
  return define(std::move(info), [wanted](Text text, Workspace& out) {
    append_in_case(text, wanted, out);
    return out.text();
  });
}

void add_parts(FunctionRegistry& functions) {
  functions.add(define({"LEN(text)", "The length, without spaces at the end.", "LEN('café  ')", "4"}, [](Text text) {
    return Value::integer(length_of(text.substr(0, text.find_last_not_of(' ') + 1), units));
  }));
  functions.add(define({"LEFT(text, count)", "The first characters.", "LEFT('abcdef', 2)", R"("ab")"},
                       [](Text text, int64_t count, Arena& arena) { return substring(text, 1, count, arena); }));
  functions.add(define({"RIGHT(text, count)", "The last characters.", "RIGHT('abcdef', 2)", R"("ef")"},
                       [](Text text, int64_t count, Arena& arena) { return rightmost(text, count, arena); }));
  functions.add(define(
      {"SUBSTRING(text, start, count)", "The characters from a position on. Positions below 1 use up the count.",
       "SUBSTRING('abcdef', 2, 3)", R"("bcd")"},
      [](Text text, int64_t start, int64_t count, Arena& arena) { return substring(text, start, count, arena); }));
  functions.add(define({"TRIM(text)", "Without white space at either end.", "TRIM('  a b ')", R"("a b")"},
                       [](Text text) { return Value::text(strip_end(strip_start(text, is_blank), is_blank)); }));
  functions.add(define({"LTRIM(text)", "Without white space at the start.", "LTRIM(' a ')", R"("a ")"},
                       [](Text text) { return Value::text(strip_start(text, is_blank)); }));
  functions.add(define({"RTRIM(text)", "Without white space at the end.", "RTRIM(' a ')", R"(" a")"},
                       [](Text text) { return Value::text(strip_end(text, is_blank)); }));
  functions.add(define({"UNICODE(text)", "The code point of the first character.", "UNICODE('茶')", "33590"},
                       [](Text text) { return text.empty() ? Value() : Value::integer(code_point_of(text)); }));
}

void add_changes(FunctionRegistry& functions) {
  functions.add(in_case({"LOWER(text)", "In small letters.", "LOWER('ÉCOLE')", R"("école")"}, LetterCase::lower));
  functions.add(in_case({"UPPER(text)", "In capitals.", "UPPER('école')", R"("ÉCOLE")"}, LetterCase::upper));
  functions.add(define({"REVERSE(text)", "Back to front.", "REVERSE('abc')", R"("cba")"},
                       [](Text text, Arena& arena) { return reversed(text, arena); }));
  functions.add(
      define({"REPLACE(text, old, new)", "Replaces every occurrence.", "REPLACE('a-b-c', '-', '+')", R"("a+b+c")"},
             [](Text text, Text old, Text with, Workspace& out) { return replace_all(text, old, with, out); }));
  functions.add(define(
      {"STUFF(text, start, count, new)", "Replaces the characters from a position on. Empty if that is past the end.",
       "STUFF('abcdef', 2, 3, '-')", R"("a-ef")"},
      [](Text text, int64_t start, int64_t count, Text inserted, Workspace& out) {
        return stuff(text, start, count, inserted, out);
      }));
  functions.add(define({"TRANSLATE(text, from, to)", "Replaces each character of `from` by its counterpart in `to`.",
                        "TRANSLATE('[a]', '[]', '()')", R"json("(a)")json"},
                       [](Text text, Text from, Text to, Workspace& out) {
                         return count_characters(from) == count_characters(to)
                                    ? translate(text, from, to, out)
                                    : Value::error("the two lists of characters differ in length");
                       }));
}

void add_constructions(FunctionRegistry& functions) {
  functions.add(
      define({"CONCAT(value, ...)", "Joins values as text. NULL counts as empty.", "CONCAT('a', NULL, 1)", R"("a1")"},
             [](Nullable first, Rest others, Workspace& out) {
               out.append_text_of(first);
               return joined(Value(), others, out);
             }));
  functions.add(define({"CONCAT_WS(separator, value, ...)", "Joins the values that are not NULL, with a separator.",
                        "CONCAT_WS(', ', 'a', NULL, 'b')", R"("a, b")"},
                       [](Nullable separator, Rest parts, Workspace& out) { return joined(separator, parts, out); }));
  functions.add(define(
      {"REPLICATE(text, count)", "Repeats the text. NULL for a negative count.", "REPLICATE('ab', 3)", R"("ababab")"},
      [](Text text, int64_t count, Workspace& out) { return repeated(text, count, out); }));
  functions.add(
      define({"SPACE(count)", "So many spaces. NULL for a negative count.", "'a' + SPACE(1) + 'b'", R"("a b")"},
             [](int64_t count, Workspace& out) { return repeated(" ", count, out); }));
  functions.add(
      define({"NCHAR(code)", "The character with a code point. NULL outside 0 to 0x10FFFF.", "NCHAR(33590)", R"("茶")"},
             [](int64_t code, Workspace& out) {
               if (code < 0 || code > 0x10FFFF) return Value();
               out.append_character(static_cast<char32_t>(code));
               return out.text();
             }));
}

}  // namespace

void add_text(FunctionRegistry& functions) {
  functions.start_family("Text");
  add_parts(functions);
  add_changes(functions);
  add_constructions(functions);
}

}  // namespace penstock
