#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <functional>
#include <optional>

#include "plan/plan.h"

// What the optimiser needs to know of a condition in order to move it.
namespace penstock {

// Whether it is made of equalities and NULL tests of plain values. No row can fail on such a condition, and values
// that fall into one group give it one answer.
bool is_safe(const Expr& condition);
// Whether it has a call that is neither moved nor repeated: one that varies, or is not the library's and so may count
// its calls or be slow.
bool must_stay(const Expr& expr);
// A condition that cannot fail, and holds wherever `condition` holds or fails.
ExprPtr may_hold(const ExprPtr& condition);

// The same fields, taken from the columns that `rename` gives.
template <class Rename>
RowShape with_columns(RowShape shape, const Rename& rename) {
  for (RowPart& part : shape) {
    part.column = rename(part.column);
    for (FieldEdit& edit : part.edits) {
      if (edit.replacement) edit.replacement = rename(*edit.replacement);
    }
  }
  return shape;
}

// `expr` over other columns; null if `rename` has none for one that it reads.
ExprPtr renamed(const ExprPtr& expr, const std::function<std::optional<ColumnId>(ColumnId)>& rename);

// Either kind of join.
class JoinView {
 public:
  static std::optional<JoinView> of(Node& node);

  Formula& condition() const { return *condition_; }
  std::vector<JoinKey>& keys() const { return *keys_; }
  bool is_outer() const { return outer_; }
  // `expr` over the columns of input 0 or 1; null if it reads anything else.
  ExprPtr over_input(const ExprPtr& expr, size_t side) const;

 private:
  template <class Join>
  JoinView(Join& join, const std::vector<Alias>* left, const std::vector<Alias>& right);

  Formula* condition_;
  std::vector<JoinKey>* keys_;
  bool outer_;
  bool passes_left_on_;
  std::array<absl::flat_hash_map<ColumnId, ColumnId>, 2> origins_;
};

}  // namespace penstock
