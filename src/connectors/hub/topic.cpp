#include "connectors/hub/topic.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "base/machine.h"
#include "base/text.h"
#include "data/packing.h"

namespace penstock::hub {
namespace {

constexpr size_t longest_name = 200;

bool is_alphanumeric(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_name(std::string_view name) { return name == nearest_name(name); }

std::string data_folder(const std::string& hub, const std::string& name, uint64_t id) {
  return fmt::format("{}{}/data-{:016x}/", hub, name, id);
}

std::string groups_folder(const Topic& topic) { return topic.folder + "groups/"; }

// Of the entries that could be topics or groups.
std::vector<std::string> names_in(FileSystem& files, const std::string& folder) {
  std::vector<std::string> names;
  if (!files.status(folder)) return names;
  for (const std::string& path : files.list(folder)) {
    if (is_name(name_of(path))) names.push_back(name_of(path));
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

std::string default_folder() {
  const char* chosen = std::getenv("PENSTOCK_HUB");
  return chosen != nullptr && *chosen != '\0' ? chosen : user_state_folder() + "/hub";
}

std::string nearest_name(std::string_view name) {
  std::string nearest(name.substr(0, longest_name));
  for (char& c : nearest) {
    if (!is_alphanumeric(c) && c != '.' && c != '-') c = '_';
  }
  if (nearest.empty() || nearest.front() == '.' || nearest.front() == '-') nearest.replace(0, 1, "_");
  return nearest;
}

void check_name(std::string_view what, std::string_view name) {
  if (is_name(name)) return;
  throw Error::authoring(
      fmt::format("'{}' cannot be the name of a {}", name, what), {},
      fmt::format("Use up to {} letters, digits and the signs _ . -, and start with neither . nor -.", longest_name));
}

uint32_t check_partitions(uint64_t count) {
  if (count >= 1 && count <= most_partitions) return static_cast<uint32_t>(count);
  throw Error::authoring(fmt::format("A topic has from 1 to {} partitions", most_partitions));
}

std::string Topic::log_folder(uint32_t partition) const { return fmt::format("{}{}/", folder, partition); }

Hub::Hub(FileSystem& files, const std::string& folder) : files_(files), folder_(as_folder(files.resolve(folder))) {}

std::string Hub::settings_path(const std::string& name) const {
  check_name("topic", name);
  return folder_ + name + "/topic";
}

std::unique_ptr<FileLock> Hub::lock() const {
  files_.make_folders(folder_);
  return wait_for_lock(files_, folder_ + ".lock");
}

std::vector<std::string> Hub::topic_names() const {
  std::vector<std::string> names = names_in(files_, folder_);
  std::erase_if(names, [&](const std::string& name) { return !files_.status(settings_path(name)); });
  return names;
}

std::optional<Topic> Hub::find(const std::string& name) const {
  const std::string path = settings_path(name);
  const std::unique_ptr<File> file = open_if_there(files_, path);
  if (!file) return std::nullopt;
  const Buffer content = read_preamble(*file, path);
  Unpacker fields(content.view());
  Topic topic{name, fields.get<uint64_t>(), {fields.get<uint32_t>(), {fields.get<Duration>(), fields.get<uint64_t>()}}};
  topic.folder = data_folder(folder_, name, topic.id);
  return topic;
}

void Hub::write_settings(const Topic& topic) const {
  Buffer content;
  content.put(topic.id);
  content.put(topic.settings.partitions);
  content.put(topic.settings.retention.age);
  content.put(topic.settings.retention.size);
  write_preamble(files_, settings_path(topic.name), content.view());
}

Topic Hub::get(const std::string& name) const {
  if (std::optional<Topic> topic = find(name)) return *topic;
  const std::vector<std::string> names = topic_names();
  throw Error::failure(fmt::format("There is no topic '{}' in the hub at {}", name, folder_),
                       names.empty() ? "It has no topics yet." : suggest(name, names));
}

Topic Hub::find_or_create(const std::string& name, const TopicSettings& settings) const {
  check_name("topic", name);
  const auto held = lock();
  if (std::optional<Topic> topic = find(name)) {
    files_.sync_folder(folder_ + name);  // Whoever made it may have died before its name was on disk.
    return *topic;
  }
  Topic topic{name, random_id(), settings};
  topic.folder = data_folder(folder_, name, topic.id);
  for (uint32_t partition = 0; partition < settings.partitions; ++partition) {
    LogWriter::create(files_, topic.log_folder(partition));
  }
  files_.make_folders(groups_folder(topic));
  write_settings(topic);
  return topic;
}

Topic Hub::set_retention(const std::string& name, Retention retention) const {
  const auto held = lock();
  Topic topic = get(name);
  topic.settings.retention = retention;
  write_settings(topic);
  return topic;
}

bool Hub::remove(const std::string& name) const {
  const std::string path = settings_path(name);
  if (!files_.status(folder_ + name)) return false;
  const auto held = lock();
  const bool was_there = files_.status(path).has_value();
  if (was_there) {
    files_.remove(path);
    if (files_.status(path)) throw Error::failure(fmt::format("Cannot remove {}", path));
    files_.sync_folder(folder_of(path));
  }
  remove_data(name);
  return was_there;
}

// Also what a crash left of an earlier topic, but nothing that the hub did not make.
void Hub::remove_data(const std::string& name) const {
  std::error_code problem;
  for (const std::string& path : files_.list(folder_ + name)) {
    const uint64_t id = std::strtoull(path.c_str() + path.rfind('-') + 1, nullptr, 16);
    if (path + '/' != data_folder(folder_, name, id)) continue;
    // A writer that has not noticed yet may put a file back.
    for (int attempt = 0; attempt < 10 && files_.status(path); ++attempt) std::filesystem::remove_all(path, problem);
    if (problem) throw Error::failure(fmt::format("Cannot remove {}: {}", path, problem.message()));
  }
  std::filesystem::remove(folder_ + name, problem);
}

std::vector<Group> Hub::groups(const Topic& topic) const {
  std::vector<Group> groups;
  for (const std::string& name : names_in(files_, groups_folder(topic))) {
    const std::string path = groups_folder(topic) + name;
    const std::unique_ptr<File> file = open_if_there(files_, path);
    if (!file) continue;
    const Buffer content = read_preamble(*file, path);
    Unpacker fields(content.view());
    Group& group = groups.emplace_back(name, fields.get<Time>());
    while (!fields.done()) group.offsets.push_back(fields.get<uint64_t>());
    if (group.offsets.size() != topic.settings.partitions) report_damage(path, "it is of another topic");
  }
  return groups;
}

void Hub::commit(const Topic& topic, const Group& group) const {
  check_name("group", group.name);
  Buffer content;
  content.put(group.committed);
  for (const uint64_t offset : group.offsets) content.put(offset);
  files_.make_folders(groups_folder(topic));
  const auto held = wait_for_lock(files_, groups_folder(topic) + ".lock");
  write_preamble(files_, groups_folder(topic) + group.name, content.view());
}

bool Hub::remove_group(const Topic& topic, const std::string& name) const {
  check_name("group", name);
  const std::string path = groups_folder(topic) + name;
  const bool was_there = files_.status(path).has_value();
  files_.remove(path);
  return was_there;
}

}  // namespace penstock::hub
