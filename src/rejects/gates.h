#pragma once

#include <map>
#include <vector>

#include "rejects/selection.h"

namespace penstock::rejects {

// A filter at the start of a branch. Its input's source fills the column: whether a record's route has one of these.
struct Gate {
  ColumnId column = 0;
  Branches::Names branches;

  bool admits(const Branches::Names& route) const;
};

// Changes an optimised plan so that each record takes only its route, and outputs that none leads to are left alone.
// Returns the gates by the number of their input. The selection's node ids no longer hold.
std::map<size_t, std::vector<Gate>> install_gates(Plan& plan, const Selection& selection);

}  // namespace penstock::rejects
