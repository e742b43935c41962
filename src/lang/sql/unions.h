#pragma once

#include <vector>

#include "lang/sql/context.h"

namespace penstock::sql {

// `branches` are the rows of each of the query's.
Relation add_union(Context& context, const Query& query, std::vector<Relation> branches);

}  // namespace penstock::sql
