#include "cli/hub.h"

#include <fmt/format.h>

#include <array>

#include "base/interrupt.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/hub_report.h"
#include "cli/terminal.h"
#include "connectors/hub/log_reader.h"
#include "connectors/hub/report.h"
#include "connectors/hub/retention.h"

namespace penstock::cli {
namespace {

using namespace hub;

void create(const Hub& hub, const HubArguments& arguments) {
  const auto requested = [&](TopicSettings settings) {
    if (!arguments.partitions.empty()) settings.partitions = check_partitions(parse_count(arguments.partitions));
    settings.retention = changed_retention(settings.retention, arguments.retention, arguments.max_size);
    return settings;
  };
  const bool was_there = hub.find(arguments.topic).has_value();
  const Topic topic = hub.find_or_create(arguments.topic, requested({}));
  if (requested(topic.settings) != topic.settings) {
    throw Error::failure(fmt::format("The topic {} exists, with {}", topic.name, describe(topic.settings)),
                         "'penstock hub alter' changes its retention. For other partitions, delete it first.");
  }
  tell(fmt::format("{} {}: {}\n", was_there ? "There is already" : "Created", topic.name, describe(topic.settings)));
}

void trim(const Topic& topic) {
  uint64_t removed = 0;
  for (uint32_t partition = 0; partition < topic.settings.partitions; ++partition) {
    const LogReader reader(local_file_system(), topic.log_folder(partition));
    LogWriter(local_file_system(), topic.log_folder(partition), topic.settings.retention).trim(system_clock().now());
    removed += reader.extent().first_offset - reader.offset();
  }
  tell(fmt::format("Removed {} past retention\n", format_count(removed, "message")));
}

void alter(const Hub& hub, const HubArguments& arguments) {
  if (arguments.retention.empty() && arguments.max_size.empty()) {
    throw Error::authoring("Nothing to change", {}, "Give --retention or --max-size.");
  }
  const Retention retention =
      changed_retention(hub.get(arguments.topic).settings.retention, arguments.retention, arguments.max_size);
  tell(fmt::format("{}: {}\n", arguments.topic, describe(hub.set_retention(arguments.topic, retention).settings)));
}

void remove(const Hub& hub, const HubArguments& arguments) {
  const bool is_group = arguments.group.has_value();
  const bool was_there =
      is_group ? hub.remove_group(hub.get(arguments.topic), *arguments.group) : hub.remove(arguments.topic);
  tell(fmt::format("{} {} {}\n", was_there ? "Deleted the" : "There is no", is_group ? "group" : "topic",
                   arguments.group.value_or(arguments.topic)));
}

std::optional<uint32_t> requested_partition(const HubArguments& arguments, const Topic& topic) {
  if (arguments.partition.empty()) return std::nullopt;
  const uint64_t partition = parse_count(arguments.partition);
  if (partition < topic.settings.partitions) return static_cast<uint32_t>(partition);
  throw Error::authoring(fmt::format("The topic {} has {}, numbered from 0", topic.name,
                                     format_count(topic.settings.partitions, "partition")));
}

// Each read of standard input is appended before the next, so that lines typed or piped slowly appear at once.
void send(const Hub& hub, const HubArguments& arguments) {
  FileSystem& files = local_file_system();
  const Topic topic = hub.find_or_create(arguments.topic, {});
  std::optional<uint32_t> chosen = requested_partition(arguments, topic);
  if (!chosen && arguments.key) chosen = topic.partition_of(*arguments.key);
  std::vector<LogWriter> logs;
  logs.reserve(topic.settings.partitions);
  for (uint32_t partition = 0; partition < topic.settings.partitions; ++partition) {
    logs.emplace_back(files, topic.log_folder(partition), topic.settings.retention);
  }

  const std::unique_ptr<File> input = files.open(std::string(FileSystem::standard_stream));
  std::vector<MessageBatch> batches(logs.size());
  std::vector<char> block(MessageBatch::usual_size);
  std::string text;
  uint64_t sent = 0;
  for (bool more = true; more;) {
    throw_if_interrupted();
    const std::string_view fresh(block.data(), input->read(block));
    more = !fresh.empty();
    text += more ? fresh : "\n";
    if (text.size() > Limits().max_record_size) {
      throw Error::failure(fmt::format("A line is over the limit of {}; {} before it were sent",
                                       format_size(Limits().max_record_size), format_count(sent, "message")));
    }
    if (more && !fresh.contains('\n')) continue;
    const size_t end = text.rfind('\n');
    const Time now = system_clock().now();
    for (std::string_view line : split(std::string_view(text).substr(0, end), '\n')) {
      if (line.ends_with('\r')) line.remove_suffix(1);
      if (line.empty()) continue;
      batches[chosen.value_or(sent++ % logs.size())].add({.value = line, .key = arguments.key, .time = now});
    }
    text.erase(0, end + 1);
    for (size_t partition = 0; partition < logs.size(); ++partition) {
      if (batches[partition].count > 0) logs[partition].append({&batches[partition], 1}, now);
      batches[partition].clear();
    }
  }
  tell(fmt::format("Sent {} to {}\n", format_count(sent, "message"), topic.name));
}

void read(const Topic& topic, const HubArguments& arguments) {
  const std::optional<uint32_t> chosen = requested_partition(arguments, topic);
  const bool is_for_people = is_terminal(Stream::output);
  Buffer bytes;
  Buffer lines;
  std::vector<Message> messages;
  for (uint32_t partition = 0; partition < topic.settings.partitions; ++partition) {
    if (chosen.value_or(partition) != partition) continue;
    LogReader reader(local_file_system(), topic.log_folder(partition));
    const uint64_t end = reader.extent().end_offset;
    while (const std::optional<Stretch> stretch = reader.next(MessageBatch::usual_size, end)) {
      throw_if_interrupted();
      stretch->read(bytes, messages, Stretch::Times::appended);
      lines.clear();
      for (const Message& message : messages) {
        if (arguments.json) {
          append_as_json(lines, partition, message);
        } else {
          lines.append(message.value.value_or(""));
        }
        if (!lines.view().ends_with('\n') || message.value.value_or("").empty()) lines.put('\n');
      }
      print(is_for_people ? printable(lines.view(), "\n") : lines.view());
    }
    if (reader.is_lost()) throw Error::failure(fmt::format("Retention overtook the reading of {}", topic.name));
  }
}

}  // namespace

void manage_hub(const HubArguments& arguments) {
  const Hub hub(local_file_system(), arguments.folder.empty() ? default_folder() : arguments.folder);
  switch (arguments.action) {
    case HubAction::list: print(list_topics(hub, arguments.json)); break;
    case HubAction::show: print(show_topic(hub, hub.get(arguments.topic), arguments.json)); break;
    case HubAction::create: create(hub, arguments); break;
    case HubAction::alter: alter(hub, arguments); break;
    case HubAction::trim: trim(hub.get(arguments.topic)); break;
    case HubAction::remove: remove(hub, arguments); break;
    case HubAction::send: send(hub, arguments); break;
    case HubAction::read: read(hub.get(arguments.topic), arguments); break;
  }
}

}  // namespace penstock::cli
