#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/hub/log_writer.h"

namespace penstock::hub {

inline constexpr uint32_t most_partitions = 64;

// The folder that PENSTOCK_HUB names, else one in the user's state folder.
std::string default_folder();
// These throw an authoring Error. `what` is "topic" or "group".
void check_name(std::string_view what, std::string_view name);
uint32_t check_partitions(uint64_t count);
// A name that passes, as near to this one as can be.
std::string nearest_name(std::string_view name);

struct TopicSettings {
  uint32_t partitions = 1;
  Retention retention{.age = 7 * one_day};  // Of each partition.

  bool operator==(const TopicSettings&) const = default;
};

// How far a job has safely read. It is only a report: the job goes by its checkpoint.
struct Group {
  std::string name;
  Time committed = 0;
  std::vector<uint64_t> offsets;  // By partition.
};

struct Topic {
  std::string name;
  uint64_t id = 0;  // Tells it from an earlier or later topic of the same name.
  TopicSettings settings;
  std::string folder;  // It has the id in it, so that nothing meant for a deleted topic reaches its successor.

  std::string log_folder(uint32_t partition) const;
  uint32_t partition_of(std::string_view key) const {
    return static_cast<uint32_t>(checksum(key) % settings.partitions);
  }
};

// A folder of topics. Any number of processes may use it at once.
class Hub {
 public:
  Hub(FileSystem& files, const std::string& folder);

  const std::string& folder() const { return folder_; }
  std::vector<std::string> topic_names() const;
  std::optional<Topic> find(const std::string& name) const;
  // Throws if there is none.
  Topic get(const std::string& name) const;
  bool still_has(const Topic& topic) const { return find(topic.name).value_or(Topic()).id == topic.id; }
  // `settings` are for a new topic.
  Topic find_or_create(const std::string& name, const TopicSettings& settings) const;
  Topic set_retention(const std::string& name, Retention retention) const;
  // Returns whether there was one.
  bool remove(const std::string& name) const;

  std::vector<Group> groups(const Topic& topic) const;
  void commit(const Topic& topic, const Group& group) const;
  bool remove_group(const Topic& topic, const std::string& name) const;

 private:
  std::string settings_path(const std::string& name) const;
  std::unique_ptr<FileLock> lock() const;
  void write_settings(const Topic& topic) const;
  void remove_data(const std::string& name) const;

  FileSystem& files_;
  std::string folder_;
};

}  // namespace penstock::hub
