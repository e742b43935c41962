#pragma once

#include "lang/sql/scope.h"

namespace penstock::sql {

// The matches among the scope's rows, as one source whose columns are the measures.
Scope add_match(Context& context, const Scope& scope, const MatchClause& clause);

}  // namespace penstock::sql
