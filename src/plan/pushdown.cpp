// Moves conditions toward the scans. The plan is walked once, from its outputs back; each node lets some of the
// conditions that reach it through, and the others become filters just after it.

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <utility>

#include "plan/conditions.h"
#include "plan/passes.h"

namespace penstock {
namespace {

// Parts of expressions to look at. In a plan so vast that this runs out, the remaining filters stay where they are.
constexpr size_t work_budget = 1'000'000;

struct Test {
  enum class Kind : uint8_t {
    safe,  // It cannot fail, so it may see any rows.
    // All of a filter's other conjuncts. They stay together and behind the tests before them, which may be guards.
    fallible,
    // A may_hold of a fallible conjunct that went no further. It becomes safe once it has passed a node that is
    // costly enough to repay testing twice, and is forgotten if it stops before.
    scout,
  };
  Kind kind = Kind::safe;
  Formula formula;
  NodeId origin = 0;

  Test over(ExprPtr expr) const { return {kind, {std::move(expr), formula.text}, origin}; }
};

// In the order in which they apply.
using Tests = std::vector<Test>;

Tests tests_of(const Formula& condition, NodeId origin) {
  Tests tests;
  std::vector<ExprPtr> fallible;
  for (const ExprPtr& conjunct : conjuncts(condition.expr)) {
    if (conjunct->constant.get().is_true()) continue;
    if (is_safe(*conjunct)) {
      tests.push_back({Test::Kind::safe, {conjunct, condition.text}, origin});
    } else {
      fallible.push_back(conjunct);
    }
  }
  if (!fallible.empty() || tests.empty()) {
    tests.push_back({Test::Kind::fallible, {all_of(std::move(fallible)), condition.text}, origin});
  }
  return tests;
}

Tests scouts_of(const Test& fallible) {
  Tests scouts;
  for (const ExprPtr& conjunct : conjuncts(fallible.formula.expr)) {
    if (!must_stay(*conjunct)) scouts.push_back({Test::Kind::scout, {may_hold(conjunct)}, fallible.origin});
  }
  return scouts;
}

Test repaid(Test test) {
  if (test.kind == Test::Kind::scout) test.kind = Test::Kind::safe;
  return test;
}

class Pushdown {
 public:
  explicit Pushdown(Plan& plan)
      : plan_(plan), is_result_(stage_results(plan)), readers_(plan.nodes.size()), places_(plan.nodes.size()) {
    for (const Node& node : plan.nodes) {
      for (const NodeId input : node.inputs) ++readers_[input];
    }
  }

  void run() {
    for (auto id = static_cast<NodeId>(plan_.nodes.size()); id-- > 0;) visit(id);
    rebuild(plan_, [&](NodeId id, Node node) {
      const StageId stage = node.stage;
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        node.inputs[i] = add_filters(places_[id].before[i], node.inputs[i], stage);
      }
      const NodeId placed = node.as<Filter>() != nullptr ? node.inputs.front() : append(plan_, std::move(node));
      return add_filters(places_[id].after, placed, stage);
    });
  }

 private:
  struct Place {
    Tests arriving;
    Tests after;
    std::vector<Tests> before;  // For each input.
  };
  // Puts a test before the node, and says whether it could.
  using Gate = std::function<bool(const Test&)>;

  void visit(NodeId id) {
    Node& node = plan_.nodes[id];
    Place& place = places_[id];
    place.before.resize(node.inputs.size());
    if (const auto* filter = node.as<Filter>()) place.before[0] = tests_of(filter->condition, id);

    if (const std::optional<JoinView> join = JoinView::of(node)) {
      through_join(id, *join);
    } else {
      offer(place, gate_of(node, place.before));
    }

    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const NodeId input = node.inputs[i];
      const bool is_ours_alone = readers_[input] == 1 && !is_result_[input] && plan_.nodes[input].stage == node.stage;
      if (is_ours_alone) places_[input].arriving = std::exchange(place.before[i], {});
    }
  }

  void offer(Place& place, const Gate& gate) {
    const auto passes = [&](const Test& test) {
      return spend(test.formula.expr->weight * place.before.size()) && gate(test);
    };
    for (Test& test : std::exchange(place.arriving, {})) {
      const bool is_fallible = test.kind == Test::Kind::fallible;
      const bool may_move = !is_fallible || (place.after.empty() && !must_stay(*test.formula.expr));
      if ((may_move && passes(test)) || test.kind == Test::Kind::scout) continue;
      if (is_fallible) std::ranges::for_each(scouts_of(test), passes);
      place.after.push_back(std::move(test));
    }
  }

  bool spend(size_t work) {
    budget_ -= std::min(work, budget_);
    return budget_ > 0;
  }

  static Gate gate_of(const Node& node, std::vector<Tests>& before) {
    if (node.as<Filter>() != nullptr) return gate_unless_reading({}, before[0]);
    if (const auto* project = node.as<Project>()) {
      absl::flat_hash_set<ColumnId> defined;
      for (const Definition& definition : project->definitions) defined.insert(definition.column);
      return gate_unless_reading(std::move(defined), before[0]);
    }
    if (const auto* unnest = node.as<Unnest>()) {
      return [gate = gate_unless_reading({unnest->key, unnest->value}, before[0])](const Test& test) {
        return test.kind != Test::Kind::fallible && gate(repaid(test));
      };
    }
    if (node.as<Sort>() != nullptr) {
      return [gate = gate_unless_reading({}, before[0])](const Test& test) { return gate(repaid(test)); };
    }
    if (const auto* merge = node.as<Union>()) return union_gate(*merge, before);
    if (const auto* aggregate = node.as<Aggregate>()) return aggregate_gate(*aggregate, before[0]);
    return [](const Test& /*test*/) { return false; };
  }

  static Gate gate_unless_reading(absl::flat_hash_set<ColumnId> defined, Tests& before) {
    return [defined = std::move(defined), &before](const Test& test) {
      std::vector<ColumnId> read;
      collect_columns(*test.formula.expr, read);
      if (std::ranges::any_of(read, [&](ColumnId id) { return defined.contains(id); })) return false;
      before.push_back(test);
      return true;
    };
  }

  static Gate union_gate(const Union& merge, std::vector<Tests>& before) {
    absl::flat_hash_map<ColumnId, const Union::Merged*> origins;
    for (const Union::Merged& merged : merge.columns) origins[merged.column] = &merged;
    return [origins = std::move(origins), &before](const Test& test) {
      for (size_t i = 0; i < before.size(); ++i) {
        before[i].push_back(
            test.over(renamed(test.formula.expr, [&](ColumnId id) { return origins.at(id)->from[i]; })));
      }
      return true;
    };
  }

  static Gate aggregate_gate(const Aggregate& aggregate, Tests& before) {
    // The rows of one group can keep another's session open, and with no keys even no rows give a result.
    const bool groups_are_apart = aggregate.window.kind != Window::Kind::session && !aggregate.keys.empty();
    absl::flat_hash_map<ColumnId, ColumnId> origins;
    for (const auto& [key, formula] : aggregate.keys) {
      if (formula.expr->kind == Expr::Kind::column) origins[key] = formula.expr->column;
    }
    return [groups_are_apart, origins = std::move(origins), &before](const Test& test) {
      if (!groups_are_apart || test.kind != Test::Kind::safe || !is_safe(*test.formula.expr)) return false;
      const ExprPtr moved = renamed(test.formula.expr, [&](ColumnId id) {
        return origins.contains(id) ? std::optional(origins.at(id)) : std::nullopt;
      });
      if (moved) before.push_back(test.over(moved));
      return moved != nullptr;
    };
  }

  void through_join(NodeId id, const JoinView& join) {
    Place& place = places_[id];
    // A join of a node with itself takes each row once, which a filter on one side would undo.
    const bool is_self_join = plan_.nodes[id].inputs[0] == plan_.nodes[id].inputs[1];
    const auto to_side = [&](const Test& test, size_t side) {
      if (is_self_join || test.kind == Test::Kind::fallible) return false;
      const ExprPtr moved = join.over_input(test.formula.expr, side);
      if (moved) place.before[side].push_back(repaid(test.over(moved)));
      return moved != nullptr;
    };

    // An outer join keeps the left rows that fail its condition, and makes up right rows that later tests must see.
    Place own{.arriving = tests_of(join.condition(), id), .before = {{}}};
    offer(own, [&](const Test& test) { return to_side(test, 1) || (!join.is_outer() && to_side(test, 0)); });
    std::vector<ExprPtr> condition;
    for (const Test& test : own.after) condition.push_back(test.formula.expr);

    offer(place, [&](const Test& test) {
      if (to_side(test, 0)) return true;
      if (join.is_outer()) return false;
      if (to_side(test, 1)) return true;
      if (test.kind != Test::Kind::safe || reads_event_time(*test.formula.expr)) return false;
      condition.push_back(test.formula.expr);
      return true;
    });
    join.condition().expr = all_of(std::move(condition));
  }

  // Neighbours that came from one filter are one again.
  NodeId add_filters(Tests& tests, NodeId input, StageId stage) {
    std::erase_if(tests, [](const Test& test) { return test.kind == Test::Kind::scout; });
    std::vector<ExprPtr> together;
    for (size_t i = 0; i < tests.size(); ++i) {
      together.append_range(conjuncts(tests[i].formula.expr));
      if (i + 1 < tests.size() && tests[i + 1].origin == tests[i].origin) continue;
      const ExprPtr condition = together.size() == 1 ? together.front() : all_of(together);
      input = append(plan_, {Filter{{condition, tests[i].formula.text}}, {input}, stage});
      together.clear();
    }
    return input;
  }

  Plan& plan_;
  std::vector<bool> is_result_;
  std::vector<size_t> readers_;
  std::vector<Place> places_;
  size_t budget_ = work_budget;
};

}  // namespace

void push_filters_down(Plan& plan) { Pushdown(plan).run(); }

}  // namespace penstock
