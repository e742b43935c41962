// Inputs and outputs of type `hub`.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "connectors/hub/hub_sink.h"
#include "connectors/hub/hub_source.h"
#include "connectors/hub/topic.h"
#include "flow/stages/delivery.h"
#include "flow/stages/messages.h"
#include "flow/stages/stages.h"
#include "plan/ancestry.h"

namespace penstock::flow {
namespace {

enum class LostOffsets : uint8_t { stop, skip };

}  // namespace

template <>
inline constexpr Choices<LostOffsets> choices<LostOffsets> = {{"stop", LostOffsets::stop}, {"skip", LostOffsets::skip}};

namespace {

void read_url(const Text& rest, Item& options) { options.set({"topic"}, Item::scalar(rest)); }

void check_name(std::string_view what, const Text& name) {
  if (!name.incomplete) located(name.where, [&] { hub::check_name(what, name.value); });
}

struct PartitionCount {
  static constexpr std::string_view form_name = "count";
  static PartitionCount parse(const Text& text) {
    return {text.incomplete ? 1 : hub::check_partitions(parse_count(text.value))};
  }
  std::optional<uint32_t> count;
};

// What reading and writing share.
struct TopicOptions {
  Text topic;
  Text folder;

  template <class Stage>
  static Options<Stage> topic_options(std::string_view topic_description) {
    Options<Stage> options;
    return options.add("topic", &TopicOptions::topic, topic_description)
        .holds(kinds::topic)
        .required()
        .add("folder", &TopicOptions::folder,
             "The hub's folder. By default the one that `PENSTOCK_HUB` names, else `hub` in the user's state folder.")
        .holds(kinds::path);
  }

  std::string hub_folder(const Lowering& stage) const {
    if (!folder.value.empty()) return stage.flow.folder_for(folder) + folder.value;
    return stage.flow.hub_folder.empty() ? hub::default_folder() : stage.flow.hub_folder;
  }
  std::string place() const { return "hub://" + topic.value + (folder.value.empty() ? "" : " in " + folder.value); }
};

struct HubInput : TopicOptions, MessageInputOptions {
  Text group;
  bool bounded = false;
  LostOffsets lost_offsets{};

  static StageInfo info() {
    return {.role = Role::input,
            .name = "hub",
            .description = "Reads a topic of the [built-in hub](connectors/hub.md).",
            .example = "{topic: calls, timestamp_by: CallRecTime}",
            .read_url = read_url,
            .title = "Hub",
            .group = groups::streams};
  }
  static Options<HubInput> options() {
    return add_message_options(
        topic_options<HubInput>("A live job waits for one that does not exist yet.")
            .add("group", &HubInput::group, "The name under which the job's lag is shown. By default the flow's.")
            .add("bounded", &HubInput::bounded, "Ends where the topic ends at the start, as a file would.")
            .by_default("false")
            .add("lost_offsets", &HubInput::lost_offsets,
                 "What to do if unread messages are gone, by retention or because the topic was deleted.")
            .by_default("stop"));
  }

  void lower(Lowering& stage) const {
    check_name("topic", topic);
    if (!group.value.empty()) check_name("group", group);
    HubSourceConfig config{.folder = hub_folder(stage),
                           .topic = topic.value,
                           .group = group.value.empty() ? hub::nearest_name(stage.flow.name) : group.value,
                           .format = payload_format(stage, topic.value),
                           .is_bounded = bounded || reference,
                           .skips_lost_offsets = lost_offsets == LostOffsets::skip};
    SourceTraits traits{
        .place = place(),
        .liveness = config.is_bounded ? Liveness::bounded : Liveness::live_in_order,
        .risk = config.skips_lost_offsets ? "messages that are removed before they are read are skipped" : "",
        .has_messages = true};
    add_source(stage, make_hub_source(std::move(config)), std::move(traits));
  }
};

struct HubOutput : TopicOptions, MessageOutputOptions {
  PartitionCount partitions;
  Delivery delivery{};

  static StageInfo info() {
    return {.role = Role::output,
            .name = "hub",
            .description = "Writes a message for each row to a topic of the [built-in hub](connectors/hub.md).",
            .example = "{topic: alerts, partitions: 4}",
            .read_url = read_url,
            .title = "Hub",
            .group = groups::streams};
  }
  static Options<HubOutput> options() {
    return add_message_options(
        topic_options<HubOutput>("It is made if it does not exist.")
            .add("partitions", &HubOutput::partitions, "Of a topic that has to be made, instead of one.")
            .add("delivery", &HubOutput::delivery,
                 "`at_least_once` shows messages at once, instead of at the next checkpoint.")
            .by_default("exactly_once"));
  }

  void lower(Lowering& stage) const {
    check_name("topic", topic);
    const bool live = is_live(stage.plan, stage.rows.node);
    if (live && !topic.incomplete && std::ranges::contains(stage.assembly.inputs, place(), &Endpoint::place)) {
      throw Error::authoring(fmt::format("The job would read its own output from {} without end", place()), topic.where,
                             "Write to another topic.");
    }
    add_sink(stage, topic.value, place(), guarantee(live), [&](MessageOutputConfig messages) {
      return make_hub_sink({.folder = hub_folder(stage),
                            .topic = topic.value,
                            .partitions = partitions.count,
                            .appends_at_once = delivery == Delivery::at_least_once,
                            .max_message_size = stage.plan.limits.max_record_size,
                            .messages = std::move(messages)});
    });
  }

  std::string guarantee(bool live) const {
    if (delivery == Delivery::at_least_once) {
      return "at least once; messages appear at once, and those since the last checkpoint are repeated after a crash";
    }
    if (live) return "exactly once; messages appear at each checkpoint";
    return "exactly once with --state; without, messages appear when the run succeeds, a crash just then can leave "
           "only some, and another run adds them again";
  }
};

}  // namespace

StageType hub_input() { return describe_stage<HubInput>(); }
StageType hub_output() { return describe_stage<HubOutput>(); }

}  // namespace penstock::flow
