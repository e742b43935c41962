#pragma once

#include "lang/sql/scope.h"

// Each of these moves `scope` to the rows that result, and adds a source to it.
namespace penstock::sql {

void add_join(Context& context, Scope& scope, Scope right, const Attachment& join);
void add_apply(Context& context, Scope& scope, const Attachment& apply);

}  // namespace penstock::sql
