#pragma once

#include <span>
#include <utility>
#include <vector>

#include "lang/dataflow/lambda.h"

namespace penstock::dataflow {

// `each([parent,] match(condition), name = value, ...)`. Fields come and go, so it is matched row by row.
class ColumnPattern {
 public:
  ColumnPattern(const Location& text, const Limits& limits);

  const Location& where() const { return written_.where; }
  // Each `name = value`; `$$ = $$` if none was written.
  const std::vector<Syntax>& assignments() const { return assignments_; }

  // A record of the fields that match.
  ExprPtr bind_matches(Binder& binder) const;
  // A record of what the assignments make of those.
  ExprPtr bind_results(Binder& binder) const;

 private:
  Syntax written_;
  std::optional<Syntax> parent_;
  Syntax condition_;
  std::vector<Syntax> assignments_;
};

// The variables on the left of a pattern's `=`, where `$$` is the name, and on the right.
inline std::vector<Variable> pattern_variables(ExprPtr name, ExprPtr meaning) {
  return {{"$0", std::move(name)}, {"$$", std::move(meaning)}};
}

// Gives the binder's rows the fields of an array of records. Each replaces the one of its name, or is appended.
void overlay(Binder& binder, ExprPtr records);

}  // namespace penstock::dataflow
