#pragma once

#include <vector>

#include "flow/lowering.h"

namespace penstock::flow {

// Moves `rows` past a new node, after which the result is true of a row unless one with equal keys came `within`
// before.
Formula mark_firsts(Lowering& stage, Relation& rows, std::vector<Formula> keys, Duration within);
// The same for the stage's rows, with no limit in time. After a sort, its order decides and is kept.
Formula mark_firsts_in_order(Lowering& stage, std::vector<Formula> keys);

}  // namespace penstock::flow
