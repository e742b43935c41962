#include "expr/function_reference.h"
#include "lang/dataflow/dataflow.h"
#include "lang/dataflow/library.h"

namespace penstock::dataflow {
namespace {

constexpr std::string_view introduction = R"page(# Data Factory expressions

<!-- Written by `penstock reference dataflow`. Change the function's description, not this page. -->

With `settings: {expressions: dataflow}`, a flow's steps use the language of Data Factory's mapping data flows instead of
SQL. The `summarize` and `analyze` steps always do.

## Syntax

| Element | Form |
|---|---|
| String | `'it\'s'`; `` `\d+` `` with no escapes; `"total {round(x, 2)}"` with expressions inside |
| Number | `10`, `10L`, `0xff`; `1.5` is a double and `1.5f` a float |
| Field | `price`, `{Unit Price}`, `stage@price` for one side of a join, `home.city`, `list[1]`, `map['key']` |
| Array, map, structure | `[1, 2]`, `['k' -> 1]`, `@(a = 1, b = x)` |
| Parameter | `$name`. Its value is text, which acts as the number it spells, unless it is `true`, `false`, or starts with `'`, `[` or `@(` |
| Local | `:name`, defined by an earlier column called `":name"`, which is not written out |
| Item | `#item`, `#index` and their kin inside `map` and the like; `#item_1` is that of the enclosing call |
| Type | `byName('x') ? integer` converts as `toInteger` does |
| Comment | `/* ... */` |

Operators, tightest first: `! -`, then `* / %`, `+ -`, `< <= > >=`, `== != === <=>`, `&`, `^`, `|`, `&&` and `||`. Names ignore case,
and positions count from 1.

## Column patterns

`derive`, `select` and `summarize` take `patterns`, which apply to every field that matches, in each row afresh:

```yaml
tidy:
  type: derive
  from: rows
  patterns:
    - each(match(type == 'string'), $$ = trim($$))
    - each(patternMatch(`^price`), $$ + '_net' = $$ / 1.2)
```

A condition sees `name`, `type`, `position`, and as `origin` or `stream` the stage that made the field. `$$` is the name
left of `=` and the value right of it; `$0` is always the name. `each(parent, match(...))` looks inside a structure. A field's
type is that of the conversion that made it, or else of its value, with null counting as `string`.

## Values

- A null argument gives null, unless the entry says otherwise.
- **A conversion that fails gives null**, as does mathematics that has no result. The run's summary counts them for each call.
  Any other failure rejects the row.
- Integers have 64 bits, and overflow rejects the row instead of wrapping around. A map and a structure are both records.
- Date patterns are those of Java's `SimpleDateFormat`, number patterns those of `DecimalFormat`, zones such as
  `Europe/Paris` or `PST`, locales such as `de`, and regular expressions PCRE2's. The default zone is UTC.
- There are no cached sinks and no `isMatch`: join, and test the fields.

The examples below see the row `{"id": 7, "name": "Ann", "home": {"city": "Oslo"}}` from an input called `rows`. Those of
aggregate and window functions see four rows, in which `x` is 1, 2, 2 and 7, in that order.
)page";

}  // namespace

std::string reference() { return std::string(introduction) + describe_families(library().functions()); }

}  // namespace penstock::dataflow
