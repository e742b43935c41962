#pragma once

#include <functional>
#include <vector>

#include "lang/sql/context.h"

// ORDER BY, TOP and LIMIT.
namespace penstock::sql {

// A key that is a whole number picks a column of `shape`; `bind` is given the others.
std::vector<SortKey> bind_sort_keys(const Ordering& ordering, const RowShape& shape,
                                    const std::function<Formula(const Expression&)>& bind);
// For keys that read nothing but the columns of `rows`, which `name` may qualify.
std::vector<SortKey> bind_sort_keys(Context& context, const Ordering& ordering, const Relation& rows, std::string name);

Relation add_ordering(Context& context, const Ordering& ordering, std::vector<SortKey> keys, Relation rows);

}  // namespace penstock::sql
