#pragma once

#include <vector>

#include "flow/lowering.h"

namespace penstock::flow {

// Moves `rows` past a new node, after which the result is true of a row unless one with equal keys came `within`
// before.
Formula mark_firsts(Lowering& stage, Relation& rows, std::vector<Formula> keys, Duration within);

}  // namespace penstock::flow
