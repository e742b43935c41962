#pragma once

#include "base/limits.h"
#include "lang/sql/sql.h"
#include "lang/sql/syntax.h"

// Each of these reads the whole text, or throws an authoring Error.
namespace penstock::sql {

Script parse_script(const Location& text, Compatibility compatibility, const Limits& limits);
ExpressionPtr parse_expression(const Location& text, Compatibility compatibility, const Limits& limits);
OrderItem parse_order_item(const Location& text, Compatibility compatibility, const Limits& limits);

}  // namespace penstock::sql
