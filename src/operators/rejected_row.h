#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "operators/operator.h"

namespace penstock {

// Rejects a row that is no longer one input record, and of which `value_at(i)` gives `columns[i]`. It is kept in the
// shape `shown` if the columns make that up, else as those of them that mean something to users.
void reject_columns(const Plan& plan, const RowShape& shown, std::span<const ColumnId> columns,
                    const std::function<Value(size_t)>& value_at, Position position, std::string_view reason,
                    Output& output);

}  // namespace penstock
