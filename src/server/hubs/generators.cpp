#include "server/hubs/generators.h"

#include <fmt/format.h>

#include <atomic>
#include <thread>

#include "base/interrupt.h"
#include "base/units.h"
#include "connectors/hub/topic.h"
#include "flow/compile.h"
#include "samples/sample_input.h"
#include "server/worker/tasks.h"
#include "server/worker/worker_process.h"

namespace penstock::server {
namespace {

constexpr uint64_t highest_rate = 100'000;
constexpr Duration longest_duration = 366 * one_day;
constexpr size_t most_running = 16;  // In a workspace.
constexpr int ended_ones_listed = 50;
constexpr std::string_view listed = "id, topic, kind, rate, per, fraud_share, started, ends, status, error";

double rate_per_second(const Json& generator) {
  return generator.at("rate").get<double>() / (generator.at("per") == "hour" ? 3600 : 1);
}

std::optional<Duration> requested_duration(const Json& request) {
  if (!request.contains("duration")) return std::nullopt;
  const Duration duration = parse_duration(request["duration"].get<std::string>());
  if (duration > 0 && duration <= longest_duration) return duration;
  throw Error::authoring(fmt::format("The duration must be above 0, and at most {}", format_duration(longest_duration)),
                         {}, "With none, the generator runs until it is stopped.");
}

}  // namespace

// A worker, and the thread that records how it ends.
class Generators::Running {
 public:
  Running(Store& store, std::string id, const Json& request)
      : worker_("generate", request), watcher_([this, &store, own_id = std::move(id)] { watch(store, own_id); }) {}
  ~Running() { stop(); }

  // The hub is proof against a writer's death, and samples are not worth waiting for.
  void stop() {
    was_stopped_ = true;
    worker_.kill();
  }
  bool has_ended() const { return has_ended_; }

 private:
  void watch(Store& store, const std::string& id) {
    try {
      const std::optional<ApiError> failure = failure_in(worker_.channel().receive().value_or(Json()));
      const int status = worker_.wait();
      has_ended_ = true;
      if (was_stopped_) return;
      Json error;
      if (status != 0) error = failure ? failure->what() : fmt::format("Its worker ended with status {}", status);
      store.run("UPDATE generators SET status = ?, error = ? WHERE id = ?",
                {status == 0 ? "finished" : "failed", error, id});
    } catch (const std::exception& error) {
      log(fmt::format("Cannot record the end of a generator: {}", error.what()));
    }
  }

  WorkerProcess worker_;
  std::atomic<bool> was_stopped_ = false;
  std::atomic<bool> has_ended_ = false;
  std::jthread watcher_;
};

Generators::Generators(Server& server) : server_(server) {}
Generators::~Generators() = default;

Json Generators::list(const Workspace& workspace) {
  return server_.store.all(fmt::format("SELECT {} FROM generators WHERE workspace = ? ORDER BY started DESC", listed),
                           {workspace.name});
}

Json Generators::add(const Workspace& workspace, const Json& request) {
  const double rate = rate_per_second(request);
  if (rate < SampleOptions::lowest_rate || rate > highest_rate) {
    throw Error::authoring(fmt::format("The rate must be from 1 an hour to {} a second", format_count(highest_rate)));
  }
  const std::optional<Duration> duration = requested_duration(request);

  const std::scoped_lock turn(mutex_);
  Store& store = server_.store;
  if (store.all("SELECT id FROM generators WHERE workspace = ? AND status = 'running'", {workspace.name}).size() >=
      most_running) {
    throw ApiError(Status::conflict, fmt::format("A workspace runs at most {} generators", most_running),
                   "Stop one first.");
  }
  hub::Hub(local_file_system(), workspace.hub_folder()).find_or_create(request["topic"].get<std::string>(), {});
  std::erase_if(workers_, [](const auto& entry) { return entry.second->has_ended(); });

  const Time now = system_clock().now();
  const std::string id = new_id();
  Json generator;
  // A worker that ends at once records that only after this, and one that cannot start leaves no row.
  store.transaction([&] {
    store.run(
        "DELETE FROM generators WHERE id IN (SELECT id FROM generators WHERE workspace = ? AND status <> 'running' "
        "ORDER BY started DESC LIMIT -1 OFFSET ?)",
        {workspace.name, ended_ones_listed});
    store.run("INSERT INTO generators VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 'running', NULL)",
              {id, workspace.name, request["topic"], request["kind"], request["rate"], request["per"],
               request["fraud_share"], time_text(now), duration ? Json(time_text(now + *duration)) : Json()});
    generator = store.all(fmt::format("SELECT {} FROM generators WHERE id = ?", listed), {id}).at(0);
    launch(workspace, generator, duration);
  });
  return generator;
}

void Generators::launch(const Workspace& workspace, const Json& generator, std::optional<Duration> duration) {
  Json request = generator;
  request["folder"] = workspace.hub_folder();
  if (duration) request["duration"] = *duration;
  const auto id = generator["id"].get<std::string>();
  workers_[id] = std::make_unique<Running>(server_.store, id, request);
}

size_t Generators::end_workers(const Json& generators) {
  for (const Json& generator : generators) workers_.erase(generator["id"].get<std::string>());
  return generators.size();
}

bool Generators::remove(const Workspace& workspace, const std::string& id) {
  const std::scoped_lock turn(mutex_);
  return end_workers(server_.store.all("DELETE FROM generators WHERE workspace = ? AND id = ? RETURNING id",
                                       {workspace.name, id})) > 0;
}

void Generators::remove_those_of(const Workspace& workspace, const std::string& topic) {
  const std::scoped_lock turn(mutex_);
  end_workers(server_.store.all("DELETE FROM generators WHERE workspace = ? AND topic = ? RETURNING id",
                                {workspace.name, topic}));
}

void Generators::deleting_workspace(const Workspace& workspace) {
  const std::scoped_lock turn(mutex_);
  end_workers(list(workspace));
}

void Generators::start() {
  const std::scoped_lock turn(mutex_);
  const Time now = system_clock().now();
  server_.store.run("UPDATE generators SET status = 'finished' WHERE status = 'running' AND ends <= ?",
                    {time_text(now)});
  for (const Json& generator : server_.store.all("SELECT * FROM generators WHERE status = 'running'")) {
    std::optional<Duration> rest;
    if (generator["ends"].is_string()) rest = parse_time(generator["ends"].get<std::string>()).value_or(now) - now;
    launch(server_.workspace(generator["workspace"].get<std::string>()), generator, rest);
  }
}

void Generators::wind_down() {
  const std::scoped_lock turn(mutex_);
  for (const auto& [id, worker] : workers_) worker->stop();
}

void generate_task(const Json& request, Channel& /*server*/) {
  // A seed of its own keeps two generators, or one that starts again, from repeating the same events.
  SampleOptions options{.rows = SampleOptions::endless,
                        .seed = hub::random_id(),
                        .fraud_share = request["fraud_share"].get<double>(),
                        .start = system_clock().now(),
                        .rate = rate_per_second(request)};
  if (request.contains("duration")) options.end_after(request["duration"].get<Duration>());
  flow::Item output = flow::Item::map({{{"path"}, flow::Item::scalar({"hub://" + request["topic"].get<std::string>()})},
                                       {{"folder"}, flow::Item::scalar({request["folder"].get<std::string>()})}});

  const GentleStop stops_in_good_order;
  const RunReport report =
      flow::CompiledFlow(sample_flow(request["kind"].get<std::string>(), options, std::move(output)))
          .run({.threads = 1});
  if (report.failure) throw Error(*report.failure);
}

}  // namespace penstock::server
