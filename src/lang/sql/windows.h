#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lang/sql/expressions.h"
#include "plan/windows.h"

// Windows, and the durations that other clauses take too.
namespace penstock::sql {

struct NamedWindow {
  Window window;
  std::optional<std::string> id;
};

// The windows that a key of GROUP BY stands for: none for an ordinary key, or for System.Timestamp().
std::vector<NamedWindow> bind_windows(const Expression& key, const ExpressionBinder& rows);

// A positive span of time.
Duration bind_duration(const Expression& unit, const Expression& count, const ExpressionBinder& rows);
// The same, of DURATION(unit, count).
Duration bind_duration(const Expression& call, const ExpressionBinder& rows);

}  // namespace penstock::sql
