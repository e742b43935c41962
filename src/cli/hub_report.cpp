#include "cli/hub_report.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/units.h"
#include "cli/terminal.h"
#include "connectors/hub/log_reader.h"
#include "data/json_text.h"

namespace penstock::cli {
namespace {

using namespace hub;
using Cells = std::vector<std::string>;

struct GroupStatus : Group {
  std::vector<uint64_t> lags;  // By partition: messages that are there, and not yet safely read.
  uint64_t lag = 0;
  uint64_t lost = 0;  // Removed before they were read.
};

struct TopicStatus {
  TopicStatus(const Hub& hub, const Topic& topic) {
    // Groups come first, so that none is ahead of the ends.
    for (Group& group : hub.groups(topic)) groups.push_back({std::move(group)});
    for (uint32_t number = 0; number < topic.settings.partitions; ++number) {
      const LogExtent extent = LogReader(local_file_system(), topic.log_folder(number)).extent();
      partitions.push_back(extent);
      messages += extent.end_offset - extent.first_offset;
      size += extent.size;
      for (GroupStatus& group : groups) {
        const uint64_t offset = std::min(group.offsets[number], extent.end_offset);
        group.lag += group.lags.emplace_back(extent.end_offset - std::max(offset, extent.first_offset));
        group.lost += std::max(offset, extent.first_offset) - offset;
      }
    }
  }

  std::vector<LogExtent> partitions;
  std::vector<GroupStatus> groups;
  uint64_t messages = 0;
  uint64_t size = 0;
};

std::string time_text(Time time) {
  std::string text(formatted_time_size + padding, ' ');
  text.resize(static_cast<size_t>(format_time(time, text.data()) - text.data()));
  return text;
}

std::string to_the_second(Time time) { return time == 0 ? "never" : time_text(time).substr(0, 19) + "Z"; }
std::string json_time(Time time) { return time == 0 ? "null" : fmt::format("\"{}\"", time_text(time)); }

std::string aligned(const std::vector<Cells>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const Cells& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Cells& row : rows) {
    text += fmt::format("{:<{}}", row[0], widths[0]);
    for (size_t i = 1; i < row.size(); ++i) text += fmt::format("  {:>{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

// Names need no escapes.
std::string topic_json(const Topic& topic, const TopicStatus& status) {
  Cells partitions;
  for (const LogExtent& extent : status.partitions) {
    partitions.push_back(fmt::format(
        R"({{"partition":{},"first_offset":{},"end_offset":{},"bytes":{},"last_append":{}}})", partitions.size(),
        extent.first_offset, extent.end_offset, extent.size, json_time(extent.last_time)));
  }
  Cells groups;
  for (const GroupStatus& group : status.groups) {
    groups.push_back(fmt::format(R"({{"group":"{}","lag":{},"lost":{},"committed":{},"offsets":[{}],"lags":[{}]}})",
                                 group.name, group.lag, group.lost, json_time(group.committed),
                                 fmt::join(group.offsets, ","), fmt::join(group.lags, ",")));
  }
  const auto [age, size] = topic.settings.retention;
  return fmt::format(
      R"({{"topic":"{}","messages":{},"bytes":{},"retention":{},"max_size":{},"partitions":[{}],"groups":[{}]}})"
      "\n",
      topic.name, status.messages, status.size, age == 0 ? "null" : fmt::format("\"{}\"", format_duration(age)),
      size == 0 ? "null" : std::to_string(size), fmt::join(partitions, ","), fmt::join(groups, ","));
}

void append_json_bytes(Buffer& out, MaybeBytes bytes) {
  if (!bytes) {
    out.append("null");
    return;
  }
  append_json(out, Value::of_bytes(is_valid_utf8(*bytes) ? Type::text : Type::binary, *bytes));
}

}  // namespace

std::string describe(const TopicSettings& settings) {
  const auto [age, size] = settings.retention;
  return fmt::format("{}, kept {}{}", format_count(settings.partitions, "partition"),
                     age == 0 ? "at any age" : "for " + format_duration(age),
                     size == 0 ? "" : fmt::format(", up to {} a partition", format_size(size)));
}

std::string list_topics(const Hub& hub, bool as_json) {
  std::string json;
  std::vector<Cells> rows = {{"topic", "partitions", "messages", "size", "groups", "most lag"}};
  for (const std::string& name : hub.topic_names()) {
    const std::optional<Topic> topic = hub.find(name);
    if (!topic) continue;
    const TopicStatus status(hub, *topic);
    json += topic_json(*topic, status);
    rows.push_back(
        {name, format_count(status.partitions.size()), format_count(status.messages), format_size(status.size),
         format_count(status.groups.size()),
         status.groups.empty() ? "-" : format_count(std::ranges::max(status.groups, {}, &GroupStatus::lag).lag)});
  }
  if (as_json) return json;
  if (rows.size() > 1) return aligned(rows);
  tell(fmt::format("The hub at {} has no topics\n", hub.folder()));
  return "";
}

std::string show_topic(const Hub& hub, const Topic& topic, bool as_json) {
  const TopicStatus status(hub, topic);
  if (as_json) return topic_json(topic, status);
  std::vector<Cells> partitions = {{"partition", "first offset", "end offset", "size", "last append"}};
  for (const LogExtent& extent : status.partitions) {
    partitions.push_back({std::to_string(partitions.size() - 1), std::to_string(extent.first_offset),
                          std::to_string(extent.end_offset), format_size(extent.size),
                          to_the_second(extent.last_time)});
  }
  std::vector<Cells> groups = {{"group", "lag", "lost", "committed"}};
  for (const GroupStatus& group : status.groups) {
    groups.push_back({group.name, format_count(group.lag), format_count(group.lost), to_the_second(group.committed)});
  }
  return fmt::format("{}: {} in {}\n\n{}\n{}", topic.name, format_count(status.messages, "message"),
                     describe(topic.settings), aligned(partitions),
                     status.groups.empty() ? "No group has read it.\n" : aligned(groups));
}

void append_as_json(Buffer& out, uint32_t partition, const Message& message) {
  out.append(fmt::format(R"({{"partition":{},"offset":{},"time":{},"key":)", partition, message.offset,
                         json_time(message.time)));
  append_json_bytes(out, message.key);
  out.append(R"(,"headers":{)");
  std::string_view separator;
  for (const MessageHeader& header : headers_of(message.headers)) {
    out.append(std::exchange(separator, ","));
    append_json_bytes(out, header.name);
    out.put(':');
    append_json_bytes(out, header.value);
  }
  out.append(R"(},"value":)");
  append_json_bytes(out, message.value);
  out.put('}');
}

}  // namespace penstock::cli
