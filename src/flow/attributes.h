#pragma once

#include <string_view>

#include "plan/plan.h"

// A row's attributes are named columns that travel beside its shape. A stage that mentions one is lent it as an edit to
// a star with no fields, which makes it readable by name and leaves it out of every whole row.
namespace penstock::flow {

// Those of every row that `scan` reads.
RowShape source_attributes(Plan& plan, const Relation& scan, bool has_messages);

// `mentions` is the folded text of the stage's options.
void lend_attributes(Plan& plan, Relation& rows, const RowShape& attributes, std::string_view mentions);
bool holds_attributes(const Plan& plan, const RowPart& part);
// Takes them out of the shape again, and updates those that the stage changed, masked or removed.
void take_back_attributes(const Plan& plan, RowShape& shape, RowShape& attributes);

}  // namespace penstock::flow
