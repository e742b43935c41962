// Turns the equalities of a join's condition into keys to hash by.

#include <algorithm>
#include <array>
#include <utility>

#include "plan/conditions.h"
#include "plan/passes.h"

namespace penstock {
namespace {

// More would narrow the search no further.
constexpr size_t max_keys = 16;

bool reads_a_column(const Expr& expr) {
  std::vector<ColumnId> columns;
  collect_columns(expr, columns);
  return !columns.empty();
}

class KeyFinder {
 public:
  explicit KeyFinder(const JoinView& join) : join_(join), conjuncts_(conjuncts(join.condition().expr)) {
    for (const ExprPtr& conjunct : conjuncts_) {
      for (size_t side = 0; side < 2; ++side) {
        const ExprPtr guard = join.over_input(conjunct, side);
        if (guard && !must_stay(*guard)) guards_[side].push_back(may_hold(guard));
      }
    }
  }

  std::vector<JoinKey> find() const {
    std::vector<JoinKey> keys;
    for (const ExprPtr& conjunct : conjuncts_) {
      if (!conjunct->function || conjunct->function->name != "=" || keys.size() == max_keys) continue;
      const std::vector<ExprPtr>& operands = conjunct->arguments;
      if (!reads_a_column(*operands[0]) || !reads_a_column(*operands[1])) continue;
      for (size_t first = 0; first < 2; ++first) {
        const ExprPtr left = join_.over_input(operands[first], 0);
        const ExprPtr right = join_.over_input(operands[1 - first], 1);
        if (left && right) keys.push_back({guarded(left, 0), guarded(right, 1)});
      }
    }
    return keys;
  }

 private:
  // A row whose key fails is rejected, so a key is computed only for rows that the rest of the condition leaves in.
  Formula guarded(const ExprPtr& key, size_t side) const {
    const bool needs_guard = key->kind != Expr::Kind::column && !guards_[side].empty();
    return {needs_guard ? choice({all_of(guards_[side]), key, constant(Value())}) : key, join_.condition().text};
  }

  const JoinView& join_;
  std::vector<ExprPtr> conjuncts_;
  std::array<std::vector<ExprPtr>, 2> guards_;
};

}  // namespace

void find_join_keys(Plan& plan) {
  for (Node& node : plan.nodes) {
    const std::optional<JoinView> join = JoinView::of(node);
    if (join && join->keys().empty()) join->keys() = KeyFinder(*join).find();
  }
}

}  // namespace penstock
