#include "flow/datasets.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace penstock::flow {
namespace {

void start_paths_at(const std::string& folder, Item& item) {
  if (!item.text.from_command_line) item.text.folder = folder;
  for (Entry& entry : item.entries) start_paths_at(folder, entry.value);
}

Item load_dataset(const Text& name, Flow& flow, FileSystem& files) {
  const std::string extension = extension_of(name.value);
  const std::string path =
      flow.folder_for(name) + name.value + (extension == "yaml" || extension == "yml" ? "" : ".dataset.yaml");
  const Limits limits = flow.settings.limits();
  Item dataset = parse_yaml(located(name.where, [&] { return read_source(files, path, limits); }), limits);
  if (dataset.take("penstock").text.value != "1") {
    throw Error::authoring(fmt::format("{} is not a dataset", path), name.where,
                           "A dataset starts with 'penstock: 1'.");
  }
  dataset.take("description");
  substitute(dataset, flow.parameters, limits.max_source_size, flow.secrets);
  start_paths_at(folder_of(path), dataset);
  return dataset;
}

// Whether only the stages at a flow's other end have this option.
bool is_for_other_role(const std::string& key, Role role) {
  bool theirs = false;
  for (const StageType& type : stage_types()) {
    if (type.role == Role::step || !std::ranges::contains(type.form().options, key, &OptionInfo::name)) continue;
    if (type.role == role) return false;
    theirs = true;
  }
  return theirs;
}

Connection find_connection(const Item& named, const std::vector<Named<Connection>>& connections) {
  if (named.kind != Item::Kind::scalar) return Codec<Connection>::read(named);
  std::vector<std::string> names;
  for (const auto& [name, connection] : connections) {
    if (same_name(name.value, named.text.value)) return connection;
    names.push_back(name.value);
  }
  throw Error::authoring(fmt::format("The flow has no connection '{}'", named.text.value), named.text.where,
                         names.empty() ? "Declare it under 'connections'." : suggest(named.text.value, names));
}

}  // namespace

Options<Connection> Connection::options() {
  return Options<Connection>()
      .add("type", &Connection::type, "The type of the stages that use it.")
      .required()
      .add("folder", &Connection::folder, "Where their relative paths start.")
      .required();
}

Item with_shared_options(Item stage, Role role, const std::vector<Named<Connection>>& connections, Flow& flow,
                         FileSystem& files) {
  if (stage.find("dataset") != nullptr) {
    const Item dataset = load_dataset(stage.take("dataset").as_scalar(), flow, files);
    for (const auto& [key, value] : dataset.as_map()) {
      if (stage.find(key.value) == nullptr && !is_for_other_role(key.value, role)) stage.set(key, value);
    }
  }
  if (stage.find("dataset") != nullptr)
    throw Error::authoring("A dataset cannot use another", stage.find("dataset")->text.where);
  if (stage.find("connection") == nullptr) return stage;

  const Connection connection = find_connection(stage.take("connection"), connections);
  if (stage.find("type") == nullptr) stage.set({"type"}, Item::scalar({std::string(spelling(connection.type))}));
  if (Item* path = stage.find("path")) {
    const std::string folder = flow.folder_for(connection.folder) + connection.folder.value;
    path->text.folder = folder + (folder.empty() || folder.ends_with('/') ? "" : "/");
  }
  return stage;
}

}  // namespace penstock::flow
