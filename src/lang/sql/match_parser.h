#pragma once

#include "lang/sql/expression_parser.h"

namespace penstock::sql {

// From the word MATCH_RECOGNIZE to the alias after it.
MatchClause parse_match(TokenReader& tokens, ExpressionParser& expressions);

}  // namespace penstock::sql
