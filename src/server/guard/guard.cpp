#include "server/guard/guard.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "flow/functions.h"
#include "server/guard/scalars.h"

namespace penstock::server {
namespace {

using flow::Flow;
using flow::Item;
using flow::Role;
using flow::Text;

void require_no_secrets(Item& item) {
  for_each_scalar(item, {}, [](const auto&, auto, const Text& text) { ParameterFiller::require_no_secret(text); });
}

Item filled(Item item, Flow& flow) {
  flow::substitute(item, flow.parameters, Limits().max_source_size, flow.secrets);
  return item;
}

// For what a flow's other parts should not suffer from. A check reports the error.
void unless_faulty(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::vector<flow::Named<flow::Connection>> sound_connections(const Item& section, Flow& flow) {
  std::vector<flow::Named<flow::Connection>> connections;
  for (const auto& [name, options] : section.entries) {
    unless_faulty([&] { connections.push_back({name, flow::Codec<flow::Connection>::read(filled(options, flow))}); });
  }
  return connections;
}

void require_same_destination(const Item& stage, const Resource& connection) {
  if (connection.secrets.empty()) return;
  const flow::Form& form = form_of(Role::input, connection.options.value("type", ""));
  for (const auto& [key, value] : stage.entries) {
    if (!directs_secrets(form, key.value)) continue;
    throw Error::authoring(
        fmt::format("The connection '{}' holds a secret, so a stage cannot set '{}'", connection.name, key.value),
        key.where, "Remove it here, and change the connection or make another.");
  }
}

}  // namespace

Flow Guard::open() {
  // Whether one is set is known only once the stages have been read.
  Flow flow =
      flow::load_flow(flow_source(contents_.yaml), {.allow_unset_parameters = true, .files = &files_, .host = this});
  flow.parameters = filler_.parameters();
  for (const flow::Parameter& parameter : flow.parameters) {
    if (!parameter.value && !options_.allow_unset_parameters) throw missing_parameter(parameter, parameter.name.where);
  }
  return flow;
}

Guard::Stage Guard::open_stage(std::string_view name, Flow& flow) {
  Item document = outline(flow);
  for (const auto& [section, role] : stage_sections) {
    for (const auto& [key, options] : document.take(section).entries) {
      if (!same_name(key.value, name)) continue;
      const Connections connections = sound_connections(document.take("connections"), flow);
      return {role, complete({key, role}, filled(Item::map(options.as_map(), key.where), flow), connections, flow)};
    }
  }
  throw Error::authoring(fmt::format("The flow has no stage '{}'", name));
}

const std::vector<ParameterFiller::Declared>& Guard::survey() {
  Flow flow;
  Item document = outline(flow);
  const Connections connections = sound_connections(document.take("connections"), flow);
  // One that no stage uses yet counts too.
  for (const auto& [name, connection] : connections) {
    Item options = connection.options;
    options.set({"type"}, Item::scalar(connection.type));
    filler_.note_destinations(options, form_of(Role::input, connection.type.value));
  }
  for (const auto& [section, role] : stage_sections) {
    for (const flow::Entry& stage : document.take(section).entries) {
      unless_faulty([&] {
        Item options = filled(stage.value, flow);
        if (role != Role::step) add_shared_options(options, role, connections, flow);
        filler_.note_destinations(options, form_of(role, text_at(options, "type")));
      });
    }
  }
  return filler_.declared();
}

std::vector<flow::Parameter> Guard::parameters(const Item& declarations) { return filler_.declare(declarations); }

void Guard::settle(Flow& flow) const {
  flow.name = contents_.name;
  flow.folder = contents_.rules.reach.files_folder;
  flow.hub_folder = contents_.hub_folder;
  flow.files = &files_;
}

Item Guard::outline(Flow& flow) {
  settle(flow);
  flow.settings = flow::Settings::read(Item::map());
  Item document = flow::parse_yaml(flow_source(contents_.yaml), {});
  flow.parameters = parameters(document.take("parameters"));
  return document;
}

void Guard::prepare(Item& document, Flow& flow) {
  settle(flow);
  if (options_.edit) options_.edit(document);
  for (auto& [key, part] : document.entries) {
    const bool has_options =
        key.value == "connections" || std::ranges::contains(stage_sections | std::views::keys, key.value);
    if (!has_options) require_no_secrets(part);
    for (const flow::Entry& entry : part.entries) ParameterFiller::require_no_secret(entry.key);
    if (key.value != "functions") continue;
    for (auto& [name, options] : flow::named_entries(part))
      contents_.rules.check(options, flow::Codec<flow::FunctionConfig>::form(), Role::step, flow);
  }
}

Item Guard::complete(const flow::StageSpec& stage, Item options, const Connections& connections, Flow& flow) {
  if (stage.role != Role::step) add_shared_options(options, stage.role, connections, flow);
  const flow::Form& form = form_of(stage.role, text_at(options, "type"));
  filler_.fill_secrets(options, form, flow.secrets);
  contents_.rules.check(options, form, stage.role, flow);
  if (options_.edit_stage) options_.edit_stage(stage, options);
  return options;
}

void Guard::add_shared_options(Item& stage, Role role, const Connections& connections, Flow& flow) const {
  bool names_shared_connection = false;
  if (stage.find("dataset") != nullptr) {
    const Item named = stage.take("dataset");
    const Text& name = named.as_scalar();
    if (const Resource* dataset = find_usable("dataset", named)) {
      names_shared_connection = stage.find("connection") == nullptr;
      flow::add_dataset(stage, role, dataset->item(name.where));
    } else {
      const std::string path = flow::dataset_path(name, flow);
      if (!files_.status(located(name.where, [&] { return contents_.rules.reach.resolve(path); })))
        refuse_unknown("dataset", name);
      flow::add_dataset(stage, role, flow::load_dataset(name, flow));
    }
  }
  if (stage.find("connection") != nullptr) {
    const Item named = stage.take("connection");
    const flow::Connection connection =
        names_shared_connection ? choose_connection(named, stage, {}) : choose_connection(named, stage, connections);
    if (connection.folder) ParameterFiller::require_no_secret(*connection.folder);
    flow::add_connection(stage, role, connection, flow);
  }
  Item* registry = stage.find("registry");
  if (registry == nullptr || registry->kind != Item::Kind::scalar) return;
  if (registry->text.incomplete || registry->text.value.contains("://")) return;
  const Resource* shared = find_usable("registry", *registry);
  if (shared == nullptr) refuse_unknown("registry", registry->text);
  *registry = shared->item(registry->text.where);
}

flow::Connection Guard::choose_connection(const Item& named, const Item& stage, const Connections& own) const {
  const auto is_named = [&](const auto& connection) { return same_name(connection.name.value, named.text.value); };
  if (named.kind != Item::Kind::scalar || std::ranges::any_of(own, is_named)) return flow::find_connection(named, own);
  const Resource* shared = find_usable("connection", named);
  if (shared == nullptr) {
    std::vector<std::string> names;
    for (const auto& connection : own) names.push_back(connection.name.value);
    refuse_unknown("connection", named.text, std::move(names));
  }
  require_same_destination(stage, *shared);
  return flow::Codec<flow::Connection>::read(shared->item(named.text.where));
}

const Resource* Guard::find_usable(std::string_view kind, const Item& named) const {
  ParameterFiller::require_no_secret(named.text);
  const Resource* found = find_resource(contents_.resources, named.text.value);
  if (found == nullptr || found->kind != kind) return nullptr;
  if (found->enabled) return found;
  throw Error::authoring(fmt::format("The {} '{}' is disabled", kind, found->name), named.text.where,
                         "Enable it under Connections.");
}

void Guard::refuse_unknown(std::string_view kind, const Text& name, std::vector<std::string> others) const {
  for (const Resource& resource : contents_.resources) {
    if (resource.kind == kind) others.push_back(resource.name);
  }
  const std::string nearest = suggest(name.value, others);
  throw Error::authoring(fmt::format("There is no {} '{}'", kind, name.value), name.where,
                         nearest.empty() ? "Add it under Connections." : nearest);
}

}  // namespace penstock::server
