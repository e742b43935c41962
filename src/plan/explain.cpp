#include "plan/explain.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace penstock {
namespace {

// `text_of` each item, between commas.
std::string list(const auto& items, const auto& text_of) {
  std::vector<std::string> texts;
  texts.reserve(std::size(items));
  for (const auto& item : items) texts.push_back(text_of(item));
  return join(texts, ", ");
}

// Nothing if there is no text.
std::string clause(std::string_view opening, const std::string& text) {
  return text.empty() ? "" : std::string(opening) + text;
}

std::string signed_duration(Duration duration) {
  return duration < 0 ? "-" + format_duration(-duration) : format_duration(duration);
}

std::string node_list(const std::vector<NodeId>& nodes) {
  return list(nodes, [](NodeId id) { return fmt::format("#{}", id + 1); });
}

std::string describe_pattern(const Match::Pattern& pattern, const Match& match) {
  std::vector<std::string> parts;
  parts.reserve(pattern.parts.size());
  for (const Match::Pattern& part : pattern.parts) parts.push_back(describe_pattern(part, match));
  switch (pattern.kind) {
    case Match::Pattern::Kind::variable: return match.variables[pattern.variable].name;
    case Match::Pattern::Kind::any_row: return ".";
    case Match::Pattern::Kind::sequence: return fmt::format("({})", join(parts, " "));
    case Match::Pattern::Kind::either: return fmt::format("({})", join(parts, " | "));
    case Match::Pattern::Kind::repeat: break;
  }
  return fmt::format("{}{{{},{}}}", parts.front(), pattern.min, pattern.max ? std::to_string(*pattern.max) : "");
}

class NodeDescriber {
 public:
  explicit NodeDescriber(const Plan& plan) : plan_(plan), names_(plan.column_names) {}

  // Nodes must be described in order, since a join names its columns for those that follow.
  std::string describe_node(const Node& node) {
    node_ = &node;
    return std::visit(*this, node.operation);
  }

  std::string operator()(const Scan& scan) const {
    const std::string fields = list(scan.fields, [&](const Scan::Field& field) { return names_[field.column]; });
    return fmt::format("Scan, decoding {}{}", fields.empty() ? "no field" : fields,
                       std::ranges::binary_search(node_->live, scan.row) ? "; whole rows are passed on" : "");
  }
  std::string operator()(const Stamp& stamp) const { return "Timestamp by " + text(stamp.time); }
  std::string operator()(const Filter& filter) const { return "Filter " + text(filter.condition); }
  std::string operator()(const Project& project) const {
    return project.definitions.empty() ? "Pass on" : "Compute " + texts(project.definitions);
  }
  std::string operator()(const Check& check) const { return "Check " + texts(check.formulas); }
  std::string operator()(const Seal& seal) const {
    return "Seal" + clause(", requiring ", list(seal.required, [](const Seal::Field& field) { return field.name; }));
  }
  std::string operator()(const Unnest& unnest) const {
    return fmt::format("{} apply over the {} of {}", unnest.outer ? "Outer" : "Cross",
                       unnest.expected == Type::array ? "elements" : "properties", text(unnest.nested));
  }
  std::string operator()(const ReferenceJoin& join) {
    name_side("reference", join.table);
    return fmt::format("{} reference join{}", join.outer ? "Left" : "Inner", matching(join.keys, join.condition));
  }
  std::string operator()(const StreamJoin& join) {
    name_side("left", join.left);
    name_side("right", join.right);
    const std::string range = !join.range
                                  ? "with no time bound"
                                  : fmt::format("with right {} to {} after left", signed_duration(join.range->low),
                                                signed_duration(join.range->high));
    return fmt::format("{} join {}{}", join.outer ? "Left" : "Inner", range, matching(join.keys, join.condition));
  }
  std::string operator()(const Union& merge) const {
    return "Union" +
           clause(" of ", list(merge.columns, [&](const Union::Merged& each) { return names_[each.column]; }));
  }
  std::string operator()(const Sort& sort) const { return "Sort by " + texts(sort.keys); }
  std::string operator()(const Limit& limit) const { return "Limit to " + format_count(limit.count, "row"); }
  std::string operator()(const Aggregate& aggregate) const {
    return fmt::format("Aggregate {}{}{}", text(aggregate.window), clause(" by ", texts(aggregate.keys)),
                       clause(": ", texts(aggregate.results)));
  }
  std::string operator()(const Analytic& analytic) const {
    return fmt::format("Analytic{}: {}", clause(" by ", texts(analytic.partition)), texts(analytic.calls));
  }
  std::string operator()(const Over& over) const {
    return fmt::format("Over {}{}: {}", over.partition.empty() ? "all rows" : "partitions by " + texts(over.partition),
                       clause(" in order of ", texts(over.order)), texts(over.calls));
  }
  std::string operator()(const Rejects& rejects) const {
    return "Rows rejected by " + list(rejects.stages, [&](StageId stage) { return plan_.stages[stage].name; });
  }
  std::string operator()(const Match& match) const {
    return fmt::format("Match {} within {}{}", describe_pattern(match.pattern, match), format_duration(match.duration),
                       clause(" by ", texts(match.partition)));
  }
  std::string operator()(const TimePolicy& policy) const {
    return fmt::format("Time policy: {} events {}{}", text(policy.tolerances.action), text(policy.tolerances),
                       clause(", by ", texts(policy.substreams)));
  }
  std::string operator()(const Watermark& watermark) const {
    if (!watermark.follows_arrival) return "Watermark, marking events " + text(watermark.tolerances);
    return fmt::format("Watermark, {} behind arrivals", format_duration(*watermark.tolerances.late_arrival));
  }
  std::string operator()(const Admit& admit) const {
    return fmt::format("Admit events on time, and {} the others", text(admit.action));
  }
  std::string operator()(const Write& write) const { return "Write " + describe(write.shape, names_); }

 private:
  void name_side(std::string_view side, const std::vector<Alias>& aliases) {
    for (const Alias& alias : aliases)
      names_[alias.column] = fmt::format("{}.{}", side, plan_.column_names[alias.column]);
  }

  std::string matching(const std::vector<JoinKey>& keys, const Formula& condition) const {
    return clause(", hashed by ", list(keys, [&](const JoinKey& key) { return text(key.left); })) +
           (conjuncts(condition.expr).empty() ? "" : ", on " + text(condition));
  }

  std::string text(const Formula& formula) const { return formula.expr ? describe(*formula.expr, names_) : ""; }
  static std::string text(LateAction action) {
    return std::array{"reject", "adjust", "drop"}[std::to_underlying(action)];
  }
  static std::string text(const TimeTolerances& allowed) {
    return fmt::format("over {} out of order{}", format_duration(allowed.out_of_order),
                       allowed.late_arrival ? fmt::format(" or {} late", format_duration(*allowed.late_arrival)) : "");
  }
  std::string text(const SortKey& key) const { return text(key.formula) + (key.descending ? " DESC" : ""); }
  std::string text(const Definition& definition) const {
    const std::string value = text(definition.formula);
    const std::string& name = names_[definition.column];
    return value == name ? value : fmt::format("{} = {}", name, value);
  }
  std::string text(const Aggregate::Result& result) const { return names_[result.column]; }
  std::string text(const Analytic::Call& call) const { return names_[call.column]; }
  std::string text(const Over::Call& call) const { return names_[call.column]; }
  std::string text(const Window& window) const {
    const std::string size = format_duration(window.size);
    switch (window.kind) {
      case Window::Kind::whole_input: return "the whole input";
      case Window::Kind::snapshot: return "each instant";
      case Window::Kind::sliding: return "sliding windows of " + size;
      case Window::Kind::session:
        return fmt::format("sessions (timeout {}, maximum {}{})", format_duration(window.timeout), size,
                           clause(", one for each ", texts(window.session_keys)));
      case Window::Kind::hopping: break;
    }
    return (window.hop == window.size ? "tumbling windows of " + size
                                      : fmt::format("windows of {} every {}", size, format_duration(window.hop))) +
           (window.offset == 0 ? "" : " offset " + signed_duration(window.offset)) + clause(" in ", window.zone);
  }
  template <class Item>
  std::string texts(const std::vector<Item>& items) const {
    return list(items, [&](const Item& item) { return text(item); });
  }

  const Plan& plan_;
  std::vector<std::string> names_;
  const Node* node_ = nullptr;
};

}  // namespace

std::vector<std::string> describe_nodes(const Plan& plan) {
  NodeDescriber describer(plan);
  std::vector<std::string> descriptions;
  descriptions.reserve(plan.nodes.size());
  for (const Node& node : plan.nodes) descriptions.push_back(describer.describe_node(node));
  return descriptions;
}

std::string explain(const Plan& plan) {
  std::vector<std::vector<NodeId>> readers(plan.nodes.size());
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    for (const NodeId input : plan.nodes[id].inputs) readers[input].push_back(id);
  }

  const std::vector<std::string> descriptions = describe_nodes(plan);
  std::vector<std::string> lines_of_stage(plan.stages.size());
  std::vector<std::optional<NodeId>> last_of_stage(plan.stages.size());
  for (NodeId id = 0; id < plan.nodes.size(); ++id) {
    const Node& node = plan.nodes[id];
    const bool follows_on = node.inputs.size() == 1 && node.inputs.front() == last_of_stage[node.stage];
    const std::string from = follows_on || node.inputs.empty() ? "" : fmt::format("(from {}) ", node_list(node.inputs));
    const std::string shared = readers[id].size() < 2 ? "" : fmt::format(" (shared by {})", node_list(readers[id]));
    lines_of_stage[node.stage] += fmt::format("  #{} {}{}{}\n", id + 1, from, descriptions[id], shared);
    last_of_stage[node.stage] = id;
  }

  std::string out;
  for (const auto& [stage, lines] : std::views::zip(plan.stages, lines_of_stage)) {
    out += fmt::format("{}\n{}", stage.name, lines.empty() ? "  Not run: no output depends on it\n" : lines);
  }
  return out;
}

}  // namespace penstock
