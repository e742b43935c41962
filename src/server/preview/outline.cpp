#include "server/preview/outline.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/file_system.h"
#include "base/text.h"

namespace penstock::server::preview {
namespace {

using Index = Outline::Index;
using Indexes = Outline::Indexes;
using flow::Role;

std::string text_of(const flow::Item& options, std::string_view key) {
  const flow::Item* found = options.find(key);
  return found == nullptr ? "" : found->text.value;
}

// The start, and all that `next` leads to.
Indexes closure(Indexes reached, const auto& next) {
  for (std::vector<Index> waiting(reached.begin(), reached.end()); !waiting.empty();) {
    const Index index = waiting.back();
    waiting.pop_back();
    for (const Index further : next(index)) {
      if (reached.insert(further).second) waiting.push_back(further);
    }
  }
  return reached;
}

bool read_alike(const Outline::Stage& one, const Outline::Stage& other) {
  for (const std::string& place : one.places) {
    const auto overlaps = [&](const std::string& each) { return each.starts_with(place) || place.starts_with(each); };
    if (std::ranges::any_of(other.places, overlaps)) return true;
  }
  return std::ranges::any_of(std::array{"dataset", "path", "topic"}, [&](const char* key) {
    return !text_of(one.options, key).empty() && text_of(one.options, key) == text_of(other.options, key);
  });
}

}  // namespace

Outline::Outline(const flow::Item& document) {
  for (const auto& [role, key] : {std::pair{Role::input, "inputs"}, {Role::step, "steps"}, {Role::output, "outputs"}}) {
    const flow::Item* section = document.find(key);
    if (section == nullptr) continue;
    for (const auto& [name, options] : section->entries) {
      by_name_.emplace(fold_name(name.value), stages_.size());
      stages_.push_back({name.value, role, options, text_of(options, "type")});
    }
  }
  for (Stage& stage : stages_) connect(stage);
  connect_general_watchers();
  for (const Stage& stage : stages_) {
    for (const Index source : stage.sources) stages_[source].is_read = true;
  }
}

void Outline::note_places(const std::string& input, const flow::Item& options, const std::string& folder) {
  const std::optional<Index> index = find(input);
  if (!index) return;
  std::set<std::string>& places = stages_[*index].places;
  if (const flow::Item* path = options.find("path")) {
    const auto whole = std::filesystem::path(path->text.folder.value_or(folder)) / path->text.value;
    const std::string place = whole.lexically_normal().string();
    // A glob may match anything in the folder where it starts.
    const size_t wildcard = place.find_first_of("*?[{");
    places.insert(wildcard == std::string::npos ? as_folder(place) : folder_of(place.substr(0, wildcard)));
  }
  const flow::Item* topics = options.find("topic");
  if (topics == nullptr) return;
  for (const flow::Item& names : topics->items.empty() ? std::span(topics, 1) : std::span(topics->items)) {
    for (const std::string_view name : split(names.text.value, ','))
      places.insert(fmt::format("{}:{}/", text_of(options, "type"), trim(name)));
  }
}

void Outline::connect(Stage& stage) {
  if (stage.role == Role::input) return;
  const auto add = [&](const flow::Item& source) {
    if (source.kind != flow::Item::Kind::scalar) return;
    const std::optional<Index> index = find(source.text.value);
    if (index) stage.sources.insert(*index);
    stage.is_loose |= !index;
  };
  if (const flow::Item* from = stage.options.find("from")) {
    add(*from);
    for (const flow::Item& source : from->items) add(source);
    for (const flow::Entry& entry : from->entries) add(entry.value);
  }
  stage.is_loose |= stage.sources.empty() && stage.type != "rejects";
}

void Outline::connect_general_watchers() {
  const auto watches = [&](Index index) { return stages_[index].type == "rejects"; };
  if (!std::ranges::contains(stages_, "rejects", &Stage::type)) return;
  Indexes watched;
  for (Index index = 0; index < stages_.size(); ++index) {
    if (std::ranges::none_of(with_ancestors({index}), watches)) watched.insert(index);
  }
  for (Index index = 0; index < stages_.size(); ++index) {
    if (watches(index) && stages_[index].sources.empty()) stages_[index].sources = watched;
  }
}

std::optional<Index> Outline::find(const std::string& name) const {
  const auto found = by_name_.find(fold_name(name.substr(0, name.find('.'))));
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

Index Outline::index_of(const std::string& name) const {
  if (const std::optional<Index> index = find(name)) return *index;
  throw Error::authoring(fmt::format("The flow has no stage called '{}'", name));
}

Indexes Outline::with_ancestors(const Indexes& last) const {
  return closure(last, [&](Index index) -> const Indexes& { return stages_[index].sources; });
}

// A rejected row is kept as it entered the stage that rejected it.
Indexes Outline::carried_to(Index stage) const {
  if (stages_[stage].type != "rejects") return stages_[stage].sources;
  Indexes carried;
  for (const Index watched : stages_[stage].sources) {
    carried.insert_range(stages_[watched].role == Role::input ? Indexes{watched} : stages_[watched].sources);
  }
  return carried;
}

Indexes Outline::inputs_before(Index mask, bool is_wary) const {
  const Indexes before = with_ancestors({mask});
  const bool may_be_any = is_wary && std::ranges::any_of(before, [&](Index index) { return stages_[index].is_loose; });
  Indexes inputs;
  for (Index input = 0; input < stages_.size() && stages_[input].role == Role::input; ++input) {
    const auto is_alike = [&](Index index) {
      return index == input || (stages_[index].role == Role::input && read_alike(stages_[index], stages_[input]));
    };
    if (may_be_any || std::ranges::any_of(before, is_alike)) inputs.insert(input);
  }
  return inputs;
}

Indexes Outline::ahead_of_masks(bool is_wary) const {
  std::vector<Indexes> readers(stages_.size());
  for (Index index = 0; index < stages_.size(); ++index) {
    for (const Index source : carried_to(index)) readers[source].insert(index);
  }
  Indexes ahead;
  for (Index mask = 0; mask < stages_.size(); ++mask) {
    if (stages_[mask].type != "mask") continue;
    Indexes reached =
        closure(inputs_before(mask, is_wary), [&](Index index) { return index == mask ? Indexes() : readers[index]; });
    reached.erase(mask);
    ahead.merge(reached);
  }
  return ahead;
}

bool Outline::follows_mask(Index stage) const {
  return std::ranges::any_of(with_ancestors({stage}), [&](Index index) { return stages_[index].type == "mask"; });
}

}  // namespace penstock::server::preview
