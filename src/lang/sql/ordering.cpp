#include "lang/sql/ordering.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "lang/sql/expressions.h"

namespace penstock::sql {
namespace {

Formula by_position(const Expression& position, const RowShape& shape) {
  const Value number = position.literal->constant.get();
  if (number.type() != Type::integer) {
    refuse(position.where, "A fixed value puts nothing in order",
           "Name a column, bare or in [brackets], or give its position.");
  }
  const auto countable = std::ranges::find_if(shape, &RowPart::is_star) - shape.begin();
  if (number.as_integer() < 1 || number.as_integer() > countable) {
    refuse(position.where, fmt::format("There is no column {} to order by", number.as_integer()),
           countable < std::ssize(shape)
               ? "The columns of a star have no fixed position: name the column."
               : fmt::format("There are only {}, counted from 1.", format_count(shape.size(), "column")));
  }
  const RowPart& part = shape[number.as_integer() - 1];
  return {column(part.column), *part.name};
}

}  // namespace

std::vector<SortKey> bind_sort_keys(const Ordering& ordering, const RowShape& shape,
                                    const std::function<Formula(const Expression&)>& bind) {
  std::vector<SortKey> keys;
  keys.reserve(ordering.keys.size());
  for (const auto& [value, descending] : ordering.keys) {
    keys.push_back({value->literal ? by_position(*value, shape) : bind(*value), descending});
  }
  return keys;
}

std::vector<SortKey> bind_sort_keys(Context& context, const Ordering& ordering, const Relation& rows,
                                    std::string name) {
  const Scope scope = Scope::of(rows, std::move(name));
  const ExpressionBinder binder(context, scope);
  return bind_sort_keys(ordering, rows.shape, [&](const Expression& key) { return binder.formula(key); });
}

Relation add_ordering(Context& context, const Ordering& ordering, std::vector<SortKey> keys, Relation rows) {
  if (!keys.empty()) {
    context.require_bounded(
        rows.node, rows.is_reference, ordering.keys_where, "ORDER BY",
        "Rank the rows of each window instead: CollectTop(10) OVER (ORDER BY field), with GROUP BY a window.");
    rows.node = context.add(Sort{std::move(keys)}, {rows.node});
  }
  if (ordering.limit) {
    context.require_bounded(
        rows.node, rows.is_reference, ordering.limit_where, quote(ordering.limit_where),
        "Take the first rows of each window instead: TopOne() or CollectTop(count), with GROUP BY a window.");
    rows.node = context.add(Limit{*ordering.limit}, {rows.node});
  }
  return rows;
}

}  // namespace penstock::sql
