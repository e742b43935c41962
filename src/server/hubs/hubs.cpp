#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <functional>

#include "connectors/hub/report.h"
#include "connectors/hub/retention.h"
#include "server/hubs/events.h"
#include "server/hubs/generators.h"
#include "server/hubs/recent_messages.h"
#include "server/operations.h"
#include "server/router.h"

namespace penstock::server {
namespace {

using hub::Hub;
using hub::Topic;

Hub hub_of(const Call& call) { return {local_file_system(), call.workspace.hub_folder()}; }

// Gives a handler the topic of its path. One that is deleted during the call is as missing as one deleted before.
Router::Handler with_topic(std::function<Response(Call&, const Hub&, const Topic&)> handler) {
  return [handle = std::move(handler)](Call& call) {
    const Hub hub = hub_of(call);
    if (const std::optional<Topic> topic = hub.find(call.path("topic"))) {
      try {
        return handle(call, hub, *topic);
      } catch (const Error&) {
        if (hub.still_has(*topic)) throw;
      }
    }
    throw ApiError(Status::not_found, fmt::format("There is no topic '{}'", call.path("topic")),
                   "An editor can create it.");
  };
}

Json describe(const Hub& hub, const Topic& topic) { return parse_json(hub::topic_json(topic, {hub, topic})); }

hub::Retention requested_retention(const Call& call, hub::Retention retention) {
  return hub::changed_retention(retention, call.body.value("retention", ""), call.body.value("max_size", ""));
}

Response list_topics(Call& call) {
  const Hub hub = hub_of(call);
  Json topics = Json::array();
  for (const std::string& name : hub.topic_names()) {
    const std::optional<Topic> topic = hub.find(name);
    try {
      if (topic) topics.push_back(describe(hub, *topic));
    } catch (const Error&) {
      if (hub.still_has(*topic)) throw;
    }
  }
  return json_response(topics);
}

Response create_topic(Call& call) {
  const Hub hub = hub_of(call);
  const auto name = call.body["name"].get<std::string>();
  hub::TopicSettings settings{.partitions = hub::check_partitions(call.body["partitions"].get<uint64_t>())};
  settings.retention = requested_retention(call, settings.retention);
  if (!hub.find(name)) {
    const Topic topic = hub.find_or_create(name, settings);
    if (topic.settings == settings) return created(describe(hub, topic));
  }
  throw ApiError(Status::conflict, fmt::format("There is already a topic '{}'", name), "Choose another name.");
}

Response alter_topic(Call& call, const Hub& hub, const Topic& topic) {
  const hub::Retention retention = requested_retention(call, topic.settings.retention);
  return json_response(describe(hub, hub.set_retention(topic.name, retention)));
}

Response delete_topic(Call& call, const Hub& hub, const Topic& topic, Generators& generators) {
  generators.remove_those_of(call.workspace, topic.name);
  // They go first, so that none is ever good for a later topic of this name.
  call.server.store.run("DELETE FROM credentials WHERE kind = 'send_key' AND workspace = ? AND topic = ?",
                        {call.workspace.name, topic.name});
  hub.remove(topic.name);
  return no_content();
}

Response create_group(Call& call, const Hub& hub, const Topic& topic) {
  hub::Group group{.name = call.body["name"].get<std::string>()};
  const hub::TopicStatus status(hub, topic);
  if (std::ranges::contains(status.groups, group.name, &hub::Group::name))
    throw ApiError(Status::conflict, fmt::format("There is already a group '{}'", group.name), "Choose another name.");
  for (const hub::LogExtent& extent : status.partitions) group.offsets.push_back(extent.first_offset);
  hub.commit(topic, group);
  return created(describe(hub, topic));
}

Response delete_group(Call& call, const Hub& hub, const Topic& topic) {
  if (hub.remove_group(topic, call.path("group"))) return no_content();
  throw ApiError(Status::not_found, fmt::format("There is no group '{}'", call.path("group")));
}

Response list_messages(Call& call, const Hub& /*hub*/, const Topic& topic) {
  return json_response(parse_json(recent_messages(topic, call.query["limit"].get<size_t>())));
}

// One batch in one partition is whole or absent after any crash.
Response send_events(Call& call, const Hub& /*hub*/, const Topic& topic) {
  static std::atomic<uint32_t> turn = 0;
  const auto key = call.query.contains("key") ? std::optional(call.query["key"].get<std::string>()) : std::nullopt;
  const std::string body = call.read_body();
  const Time now = system_clock().now();
  const hub::MessageBatch batch = pack_events(body, key, now);
  // Scrambled, or a client that sends to two topics by turns could use only half the partitions of each.
  const uint32_t partition = topic.partition_of(key ? *key : std::to_string(turn++));
  hub::LogWriter log(local_file_system(), topic.log_folder(partition), topic.settings.retention);
  const uint64_t end = log.append({&batch, 1}, now);
  return json_response({{"events", batch.count}, {"partition", partition}, {"first_offset", end - batch.count}});
}

Json keys_of(const Call& call, const Topic& topic, const std::string& only = {}) {
  return call.server.store.all(
      "SELECT id, name, created FROM credentials "
      "WHERE kind = 'send_key' AND workspace = ? AND topic = ? AND ? IN ('', id) ORDER BY created",
      {call.workspace.name, topic.name, only});
}

Response create_key(Call& call, const Hub& /*hub*/, const Topic& topic) {
  const IssuedCredential issued = issue_credential(call.server, {.kind = CredentialKind::send_key,
                                                                 .name = call.body["name"].get<std::string>(),
                                                                 .workspace = call.workspace.name,
                                                                 .topic = topic.name});
  Json key = keys_of(call, topic, issued.id).at(0);
  key["secret"] = issued.secret;
  return created(key);
}

Response revoke_key(Call& call) {
  if (call.server.store.run(
          "DELETE FROM credentials WHERE kind = 'send_key' AND workspace = ? AND topic = ? AND id = ?",
          {call.workspace.name, call.path("topic"), call.path("key")}) == 0)
    throw ApiError(Status::not_found, "The topic has no such key");
  return no_content();
}

}  // namespace

void add_hub_operations(Router& router) {
  Generators& generators = router.server.add_service<Generators>(router.server);

  router.on("listTopics", list_topics);
  router.on("createTopic", create_topic);
  router.on("getTopic",
            with_topic([](Call&, const Hub& hub, const Topic& topic) { return json_response(describe(hub, topic)); }));
  router.on("alterTopic", with_topic(alter_topic));
  router.on("deleteTopic", with_topic(std::bind_back(delete_topic, std::ref(generators))));
  router.on("createGroup", with_topic(create_group));
  router.on("deleteGroup", with_topic(delete_group));
  router.on("listMessages", with_topic(list_messages));
  router.on("sendEvents", with_topic(send_events));

  router.on("listSendKeys",
            with_topic([](Call& call, const Hub&, const Topic& topic) { return json_response(keys_of(call, topic)); }));
  router.on("createSendKey", with_topic(create_key));
  router.on("revokeSendKey", revoke_key);

  router.on("listGenerators", [&generators](Call& call) { return json_response(generators.list(call.workspace)); });
  router.on("startGenerator", [&generators](Call& call) { return created(generators.add(call.workspace, call.body)); });
  router.on("stopGenerator", [&generators](Call& call) {
    if (generators.remove(call.workspace, call.path("generator"))) return no_content();
    throw ApiError(Status::not_found, "There is no such generator");
  });
}

}  // namespace penstock::server
