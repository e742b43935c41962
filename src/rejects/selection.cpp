#include "rejects/selection.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "data/json_text.h"

namespace penstock::rejects {
namespace {

using Names = Branches::Names;

class Selector {
 public:
  Selector(const ReplayRequest& request, const flow::Assembly& flow, const Ledger& ledger)
      : request_(request), flow_(flow), plan_(flow.job.plan), ledger_(ledger) {
    for (NodeId id = 0; id < plan_.nodes.size(); ++id) {
      const auto* scan = plan_.nodes[id].as<Scan>();
      if (scan == nullptr || flow.inputs[scan->input].is_reference) continue;
      selection_.inputs.try_emplace(fold_name(flow.inputs[scan->input].stage), id, Branches(plan_, id));
    }
  }

  void consider(const RejectLine& line) {
    const std::string obstacle = try_to_add(line);
    if (obstacle.empty()) return;
    LeftOut& left = selection_.left_out[obstacle];
    if (left.count++ == 0) left.first_line = line.place.number;
  }

  Selection finish() && {
    for (auto& [name, input] : selection_.inputs) {
      std::set<const Names*> used;
      for (const Chosen& record : input.records) used.insert(record.route);
      std::erase_if(input.routes, [&](const Names& route) { return !used.contains(&route); });
    }
    return std::move(selection_);
  }

 private:
  // Returns what stands in the way, if anything does.
  std::string try_to_add(const RejectLine& line) {
    if (!line.note) return "it had passed a mask, sort, join or window, or its input could not keep it whole";
    const ReplayNote& note = *line.note;
    const auto found = selection_.inputs.find(fold_name(note.input));
    if (found == selection_.inputs.end()) return about_missing_input(note.input);
    InputShare& input = found->second;

    Names route = note.branches.empty() ? input.branches.all() : note.branches;
    if (!request_.again) {
      std::erase_if(route, [&](const std::string& branch) { return ledger_.done().has(note.id, branch); });
      selection_.replayed_before += route.empty() ? 1 : 0;
      if (route.empty()) return {};
      if (std::ranges::any_of(route, [&](const auto& branch) { return ledger_.doubtful().has(note.id, branch); }))
        return "a replay that was cut short may have written it; --again replays it all the same";
    }
    if (note.shared && !request_.partial) {
      return "its record had become several rows, and others may have been written; --partial replays all of them";
    }
    if (std::string problem = about_route(route, input.branches); !problem.empty()) return problem;
    if (std::string problem = about_missing_values(line, plan_.nodes[input.scan]); !problem.empty()) return problem;
    add(input, line, std::move(route));
    return {};
  }

  std::string about_missing_input(const std::string& name) const {
    const auto is_reference = [&](const flow::Endpoint& input) {
      return input.is_reference && same_name(input.stage, name);
    };
    if (std::ranges::any_of(flow_.inputs, is_reference)) return fmt::format("'{}' is reference data", name);
    return fmt::format("it came from the input '{}', which this flow does not read", name);
  }

  static std::string about_route(const Names& route, const Branches& branches) {
    for (const std::string& branch : route) {
      if (std::ranges::binary_search(branches.all(), branch)) continue;
      return fmt::format("it is owed to '{}', but its input now leads to: {}", branch, join(branches.all(), ", "));
    }
    for (const Names& together : branches.by_end()) {
      if (std::ranges::find_first_of(together, route) == together.end() || std::ranges::includes(route, together))
        continue;
      return fmt::format("only some of {} missed it, and this flow cannot tell them apart", join(together, ", "));
    }
    return {};
  }

  static std::string about_missing_values(const RejectLine& line, const Node& node) {
    const Scan& scan = *node.as<Scan>();
    const bool is_partial = line.note->format.name == partial_json;
    constexpr std::string_view why = "only the columns of Parquet that were read are kept";
    if (is_partial && std::ranges::contains(node.live, scan.row)) return fmt::format("the flow needs all, but {}", why);
    Arena arena;
    const Value kept = is_partial ? parse_json(arena.copy(*line.raw), arena, deepest_nesting) : Value();
    for (const auto& [column, request] : scan.fields) {
      if (!request.attribute) {
        if (kept.type() != Type::record || !field_of(kept, request.name).is_absent()) continue;
        return fmt::format("the flow reads '{}', but {}", request.name, why);
      }
      const std::string_view key = attribute_key(*request.attribute);
      if (request.attribute == Attribute::arrival || !field_of(line.note->attributes.get(), key).is_absent()) continue;
      return fmt::format("the flow reads {}, which was not kept; add \"{}\" to its attributes", request.name, key);
    }
    return {};
  }

  void add(InputShare& input, const RejectLine& line, Names route) {
    const std::string& id = line.note->id;
    const uint64_t version = XXH3_64bits(line.raw->data(), line.raw->size());
    auto& versions = by_id_[std::pair(&input, id)];
    auto known = std::ranges::find(versions, version, &Version::first);
    if (known == versions.end()) {
      known = versions.insert(known, {version, &input.records.emplace_back(line.place, id)});
      versions.front().second->has_twin = known->second->has_twin = versions.size() > 1;
    }
    Chosen& record = *known->second;
    if (record.route != nullptr) {
      Names both;
      std::ranges::set_union(route, *record.route, std::back_inserter(both));
      route = std::move(both);
    }
    record.route = &*input.routes.insert(std::move(route)).first;
  }

  using Version = std::pair<uint64_t, Chosen*>;

  const ReplayRequest& request_;
  const flow::Assembly& flow_;
  const Plan& plan_;
  const Ledger& ledger_;
  Selection selection_;
  absl::flat_hash_map<std::pair<const InputShare*, std::string>, std::vector<Version>> by_id_;
};

}  // namespace

uint64_t Selection::record_count() const {
  uint64_t count = 0;
  for (const InputShare& input : std::views::values(inputs)) count += input.records.size();
  return count;
}

Selection select_records(const RejectLines& lines, const ReplayRequest& request, const flow::Assembly& flow,
                         const Ledger& ledger) {
  Selector selector(request, flow, ledger);
  lines.for_each(request.filter, [&](const RejectLine& line, std::string_view) { selector.consider(line); });
  return std::move(selector).finish();
}

}  // namespace penstock::rejects
