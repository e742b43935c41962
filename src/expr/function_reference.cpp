#include "expr/function_reference.h"

#include <fmt/format.h>

namespace penstock {
namespace {

constexpr std::string_view introduction = R"(# SQL functions

<!-- Written by `penstock reference functions`. Change the function's description, not this page. -->

Names ignore case. Unless its entry says otherwise, a function gives NULL if any argument is NULL.

- **Arguments are converted** as by `CAST`: `'12'` serves as a number, and `'2024-03-05'` as a time. If that fails, or the
  result would overflow or be larger than `max_record_size`, the row is rejected.
- **Positions in text** start at 1 and count UTF-16 units, as in Stream Analytics, so most emoji count as two. Half of
  such a character becomes U+FFFD. Searching is case-sensitive.
- **Regular expressions** are PCRE2's, which covers those of .NET, Java and JavaScript. A match that takes more than
  `max_regex_steps` rejects its row.
- **Shapes** are points, lines or polygons, or several of one kind, as GeoJSON (a record or text) or as WKT.
)";

constexpr std::string_view user_functions = R"(
## JavaScript

A function of your own is called as `udf.name(...)`. Its source defines `main`, or just one function.

| Value | In JavaScript |
|---|---|
| `bigint`, `float` | Number, so integers beyond 2^53 are rounded. A whole Number or a BigInt comes back as a `bigint` |
| text, an undeclared CSV cell | String |
| `datetime` | Date, to the millisecond. Use its UTC methods: the others follow the machine's time zone |
| `bit`, `array`, `record` | Boolean, Array, Object. Names are case-sensitive there |
| NULL | `null`; `undefined` comes back as NULL |

It can reach no file or network, and `console` prints nothing. Each thread has its own copy, so keep nothing between calls.
A call may take 1 s of processor time and 64 MiB. Going past either, or throwing, rejects the row; running out of time on
five rows in a row fails the run.
)";

// As the content of a table's cell.
std::string escaped(std::string_view text) {
  std::string cell;
  for (const char c : text) cell += c == '|' ? "\\|" : std::string(1, c);
  return cell;
}

std::string code(std::string_view text) {
  return text.contains('`') ? fmt::format("`` {} ``", escaped(text)) : fmt::format("`{}`", escaped(text));
}

}  // namespace

std::string describe_families(const FunctionRegistry& functions) {
  std::string page;
  std::string_view family;
  for (const FunctionPtr& function : functions.callable()) {
    if (function->family != family) {
      family = function->family;
      page += fmt::format("\n## {}\n\n| Function | Gives | Example | Result |\n|---|---|---|---|\n", family);
    }
    const FunctionInfo& info = function->info;
    page += fmt::format("| {} | {} | {} | {} |\n", code(info.signature), escaped(info.description), code(info.example),
                        code(info.example_result));
  }
  return page;
}

std::string function_reference() {
  return fmt::format("{}{}{}", introduction, describe_families(builtin_functions()), user_functions);
}

}  // namespace penstock
