#pragma once

#include "lang/sql/scope.h"

namespace penstock::sql {

// The clauses from WHERE on, and the select list, over the rows of the FROM clause.
Relation bind_select(Context& context, const Select& select, Scope from);

}  // namespace penstock::sql
