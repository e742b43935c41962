#include "runtime/state/fingerprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/text.h"
#include "data/compare.h"
#include "plan/ancestry.h"

namespace penstock {
namespace {

class Fingerprint {
 public:
  Fingerprint(const Plan& plan, const Node& node) : plan_(plan), node_(node) {}

  void add(const auto&... parts) { (note(parts), ...); }
  std::string finish() const { return fmt::format("{:016x}", hash_bytes(fold_name(text_))); }

  void operator()(const Aggregate& aggregate) {
    const Window& window = aggregate.window;
    add("aggregate", window.kind, window.size, window.hop, window.offset, window.timeout, window.session_keys,
        window.zone, aggregate.keys | std::views::transform(&Definition::formula),
        aggregate.results | std::views::transform(&Aggregate::Result::call));
  }
  void operator()(const StreamJoin& join) {
    add("join", join.outer, join.condition, join.left.size(), join.right.size());
    if (join.range) add(join.range->low, join.range->high);
  }
  void operator()(const Analytic& analytic) {
    add("analytic");
    for (const Analytic::Call& call : analytic.calls)
      add(call.kind, call.argument, call.fallback, call.when, call.duration, call.count, call.aggregate);
  }
  void operator()(const Over& over) {
    add("over", over.order);
    for (const Over::Call& call : over.calls) add(call.kind, call.argument, call.aggregate);
  }
  void operator()(const Match& match) {
    add("match", std::ranges::contains(node_.live, match.classifier), match.duration, match.pattern,
        match.variables | std::views::transform(&Match::Variable::condition));
    for (const Match::Summary& summary : match.summaries) add(summary.variable, summary.kind, summary.argument);
  }
  void operator()(const Limit& limit) { add("limit", limit.count); }
  // The others keep nothing but rows.
  void operator()(const auto& /*operation*/) {}

 private:
  template <class Part>
  void note(const Part& part) {
    if constexpr (std::is_enum_v<Part>) {
      note(std::to_underlying(part));
    } else if constexpr (fmt::formattable<Part> &&
                         (!std::ranges::range<Part> || std::convertible_to<Part, std::string_view>)) {
      text_ += fmt::format("{};", part);
    } else {
      for (const auto& element : part) note(element);
      text_ += '|';
    }
  }
  void note(const Formula& formula) { note(formula.expr ? describe(*formula.expr, plan_.column_names) : ""); }
  void note(const SortKey& key) { add(key.formula, key.descending); }
  void note(const Exchange::Key& key) { add(key.index, key.descending); }
  void note(const AggregateCall& call) {
    add(call.kind, call.argument, call.distinct, call.order, call.top_count, call.fraction);
  }
  void note(const Match::Pattern& pattern) {
    add(pattern.kind, pattern.variable, pattern.parts, pattern.min, pattern.max.value_or(UINT32_MAX));
  }

  const Plan& plan_;
  const Node& node_;
  std::string text_;
};

}  // namespace

std::string fingerprint(const Plan& plan, NodeId node, const Exchange& exchange) {
  Fingerprint print(plan, plan.nodes[node]);
  std::visit(print, plan.nodes[node].operation);
  print.add(is_live(plan, node), exchange.order, exchange.width, exchange.partition_by, exchange.sort_keys);
  for (const Exchange::Intake& intake : exchange.intakes) print.add(intake.values);
  for (const NodeId earlier : nodes_behind(plan, node)) {
    if (const auto* stamp = plan.nodes[earlier].as<Stamp>()) print.add(stamp->time);
    // Rows that were saved before a mask was added must not come out after it.
    if (plan.nodes[earlier].as<Seal>() != nullptr) print.add("mask", std::set(std::from_range, plan.masked_names));
  }
  return print.finish();
}

}  // namespace penstock
