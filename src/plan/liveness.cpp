// Finds which columns are read, and drops what defines the others.

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "plan/ancestry.h"
#include "plan/passes.h"

namespace penstock {
namespace {

using ColumnSet = absl::flat_hash_set<ColumnId>;

// Trims one node to the columns that are wanted of it, and notes what it then needs of its inputs.
class Pruner {
 public:
  Pruner(const Node& node, std::vector<ColumnSet>& wanted_of_nodes, ColumnSet wanted)
      : inputs_(node.inputs), wanted_of_nodes_(wanted_of_nodes), wanted_(std::move(wanted)) {}

  void operator()(Scan& scan) { keep_wanted(scan.fields); }
  void operator()(Stamp& stamp) { pass_on_reading(stamp.time); }
  void operator()(Filter& filter) { pass_on_reading(filter.condition); }
  void operator()(Check& check) { pass_on_reading(check.formulas); }
  void operator()(Seal& seal) { pass_on_reading(seal.required | std::views::transform(&Seal::Field::value)); }
  void operator()(Sort& sort) { pass_on_reading(sort.keys); }
  void operator()(Limit& /*limit*/) { pass_on_reading(); }
  void operator()(TimePolicy& policy) { pass_on_reading(policy.arrival, policy.substreams, columns_of(policy.row)); }
  void operator()(Admit& admit) { pass_on_reading(admit.verdict); }
  void operator()(Rejects& /*rejects*/) {}
  void operator()(Write& write) { read(input(0), columns_of(write.shape), write.routing); }

  void operator()(Project& project) {
    for (const Definition& definition : std::views::reverse(project.definitions)) {
      if (wanted_.contains(definition.column)) read(wanted_, definition);
    }
    keep_wanted(project.definitions);
    pass_on_reading();
  }

  void operator()(Watermark& watermark) {
    wanted_.erase(watermark.verdict);
    pass_on_reading(watermark.arrival);
  }

  void operator()(Unnest& unnest) {
    wanted_.erase(unnest.key);
    wanted_.erase(unnest.value);
    pass_on_reading(unnest.nested);
  }

  void operator()(ReferenceJoin& join) {
    read(wanted_, join.condition);
    keep_wanted(join.table);
    read(input(1), join.table);
    read_keys(join.keys);
    pass_on_reading();
  }

  void operator()(StreamJoin& join) {
    read(wanted_, join.condition);
    keep_wanted(join.left);
    keep_wanted(join.right);
    read(input(0), join.left);
    read(input(1), join.right);
    read_keys(join.keys);
  }

  void operator()(Union& merge) {
    keep_wanted(merge.columns);
    for (const Union::Merged& merged : merge.columns) {
      for (size_t i = 0; i < merged.from.size(); ++i) read(input(i), merged.from[i]);
    }
  }

  void operator()(Aggregate& aggregate) {
    keep_wanted(aggregate.results);
    read(input(0), aggregate.keys, aggregate.window.session_keys);
    for (const Aggregate::Result& result : aggregate.results) read(input(0), result.call.argument, result.call.order);
  }

  void operator()(Analytic& analytic) {
    keep_wanted(analytic.calls);
    if (analytic.calls.empty()) analytic.partition.clear();
    for (const Analytic::Call& call : analytic.calls) {
      read(input(0), call.argument, call.fallback, call.when, call.aggregate.argument, call.aggregate.order);
    }
    pass_on_reading(analytic.partition);
  }

  void operator()(Over& over) {
    keep_wanted(over.calls);
    for (const Over::Call& call : over.calls)
      read(input(0), call.argument, call.aggregate.argument, call.aggregate.order);
    pass_on_reading(over.partition, over.order);
  }

  void operator()(Match& match) {
    for (const Match::Variable& variable : match.variables) read(wanted_, variable.condition);
    keep_wanted(match.summaries);
    read(input(0), match.partition, match.summaries | std::views::transform(&Match::Summary::argument));
  }

 private:
  static void read_one(ColumnSet& into, ColumnId column) { into.insert(column); }
  static void read_one(ColumnSet& into, const Alias& alias) { into.insert(alias.from); }
  static void read_one(ColumnSet& into, const Formula& formula) { read_one(into, formula.expr); }
  static void read_one(ColumnSet& into, const Definition& definition) { read_one(into, definition.formula); }
  static void read_one(ColumnSet& into, const SortKey& key) { read_one(into, key.formula); }
  static void read_one(ColumnSet& into, const ExprPtr& expr) {
    std::vector<ColumnId> columns;
    if (expr) collect_columns(*expr, columns);
    into.insert(columns.begin(), columns.end());
  }
  static void read_one(ColumnSet& into, const std::ranges::range auto& readers) {
    for (const auto& reader : readers) read_one(into, reader);
  }
  static void read(ColumnSet& into, const auto&... readers) { (read_one(into, readers), ...); }

  ColumnSet& input(size_t index) { return wanted_of_nodes_[inputs_[index]]; }

  void pass_on_reading(const auto&... readers) { read(input(0), wanted_, readers...); }

  void read_keys(const std::vector<JoinKey>& keys) {
    for (const JoinKey& key : keys) {
      read(input(0), key.left);
      read(input(1), key.right);
    }
  }

  // What this node defines is no longer wanted of its input.
  void keep_wanted(auto& definers) {
    std::erase_if(definers, [&](const auto& definer) { return wanted_.erase(definer.column) == 0; });
  }

  const std::vector<NodeId>& inputs_;
  std::vector<ColumnSet>& wanted_of_nodes_;
  ColumnSet wanted_;
};

bool is_idle(const Node& node) {
  const auto* project = node.as<Project>();
  const auto* analytic = node.as<Analytic>();
  return (project != nullptr && project->definitions.empty()) || (analytic != nullptr && analytic->calls.empty());
}

// Past a mask a row's raw bytes cannot be kept, so a rejected one is kept as it entered its stage.
void choose_shown_fields(Plan& plan) {
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    Node& node = plan.nodes[id];
    if (const auto result = plan.result_rows.find(id); result != plan.result_rows.end()) {
      node.shown = result->second.past_mask ? result->second.shape : RowShape();
    } else if (!node.inputs.empty() && has_columns_of(plan, id, node.inputs.front())) {
      node.shown = plan.nodes[node.inputs.front()].shown;
    }
  }
}

// By node: the columns that are wanted for the sake of rejected rows.
std::vector<ColumnSet> wanted_for_rejects(const Plan& plan) {
  std::vector<bool> is_read(plan.nodes.size());
  for (const Node& node : plan.nodes) {
    if (node.as<Rejects>() != nullptr) continue;
    for (const NodeId input : node.inputs) is_read[input] = true;
  }
  std::vector<ColumnSet> wanted(plan.nodes.size());
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    // A result that is only watched for rejects is computed as if it were written.
    const auto result = is_read[id] ? plan.result_rows.end() : plan.result_rows.find(id);
    const std::vector<ColumnId> columns =
        columns_of(result != plan.result_rows.end() ? result->second.shape : plan.nodes[id].shown);
    wanted[id].insert(columns.begin(), columns.end());
  }
  return wanted;
}

}  // namespace

void prune_columns(Plan& plan) {
  choose_shown_fields(plan);
  std::vector<ColumnSet> wanted = wanted_for_rejects(plan);
  for (size_t id = plan.nodes.size(); id-- > 0;) {
    Node& node = plan.nodes[id];
    node.live.assign(wanted[id].begin(), wanted[id].end());
    std::ranges::sort(node.live);
    std::visit(Pruner(node, wanted, std::move(wanted[id])), node.operation);
  }

  const std::vector<bool> is_result = stage_results(plan);
  rebuild(plan, [&](NodeId id, Node node) {
    if (is_idle(node)) {
      if (!is_result[id]) return node.inputs.front();
      node.operation = Project();
    }
    return append(plan, std::move(node));
  });
}

}  // namespace penstock
