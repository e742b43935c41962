// Whatever step of the disk a job crashes at or finds it full, it is resumed to exactly the uninterrupted result.
// `--gtest_repeat` tries other seeds.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <map>
#include <variant>

#include "connectors/file/file_sink.h"
#include "connectors/file/file_source.h"
#include "connectors/hub/hub_sink.h"
#include "connectors/hub/hub_source.h"
#include "lang/sql/sql.h"
#include "plan/optimise.h"
#include "runtime/job.h"
#include "runtime/scripted_source.h"
#include "runtime/simulated_disk.h"

namespace penstock {
namespace {

using Fault = SimulatedDisk::Fault;
using Loss = SimulatedDisk::Loss;
using Files = std::map<std::string, std::string>;

enum class Input : uint8_t { files, more_files_later, script, hub };
using Output = std::variant<FileSinkConfig, HubSinkConfig>;

struct Scenario {
  std::string name;
  std::string query;  // Over `events`.
  std::vector<Output> outputs;
  Input input = Input::files;
  Duration checkpoint_interval = 0;
  uint64_t memory = 0;
};

std::ostream& operator<<(std::ostream& out, const Scenario& scenario) { return out << scenario.name; }

struct StoppedClock final : Clock {
  Time now() const override { return unix_epoch + 20'000 * one_day; }
};

constexpr int event_count = 60;
const std::string everything = "SELECT * FROM events";

// Slightly out of order. Some cannot be decoded, some cannot be timed, and a field appears late.
std::string event(int n) {
  if (n % 23 == 11) return "not json\n";
  const std::string time = n % 29 == 17 ? "never" : fmt::format("2024-01-01T00:{:02}:{:02}Z", n / 60, (n % 60) ^ 1);
  return fmt::format(R"({{"n":{},"k":"{}","t":"{}"{}}})", n, "abc"[n % 3], time, n % 40 > 30 ? R"(,"x":1.5)" : "") +
         "\n";
}

std::string events(int first, int end) {
  std::string text;
  for (int n = first; n < end; ++n) text += event(n);
  return text;
}

Output output(const std::string& path, uint64_t max_records = 0, JsonStyle style = JsonStyle::lines) {
  return FileSinkConfig{
      .path = PathPattern("/out/" + path), .options = {.json_style = style}, .max_records = max_records};
}

Output topic(const std::string& name) {
  return HubSinkConfig{
      .folder = "/hub", .topic = name, .partitions = 2, .max_message_size = 1000, .messages = {.has_key = true}};
}

std::unique_ptr<Source> read_topic(const std::string& name) {
  return make_hub_source({.folder = "/hub", .topic = name, .group = "test", .is_bounded = true});
}

Job make_job(const Scenario& scenario, std::unique_ptr<Source> source) {
  Job job;
  job.sources.push_back(std::move(source));
  job.plan.start_stage("all");
  const Relation rows = add_scan(job.plan, 0, "events", false);
  if (scenario.input == Input::script) std::get<Scan>(job.plan.nodes[rows.node].operation).liveness = Liveness::live;
  const Location query{std::make_shared<SourceText>("query", scenario.query), 0, scenario.query.size()};
  const sql::Options options{.tolerances = {.out_of_order = 5 * one_second}};
  const Relation result = sql::bind_script(query, {{"events", rows}}, options, job.plan)[0].relation;
  for (const Output& output : scenario.outputs) {
    const auto* file = std::get_if<FileSinkConfig>(&output);
    job.plan.start_stage(fmt::format("output {}", job.sinks.size()));
    Write write{.output = job.sinks.size(), .shape = result.shape};
    for (const std::string& field : file != nullptr ? file->path.fields() : std::vector<std::string>{"k"}) {
      write.routing.push_back(resolve_field(job.plan, result.shape, {.name = field}));
    }
    job.plan.add(std::move(write), {result.node});
    job.sinks.push_back(file != nullptr ? make_file_sink(*file) : make_hub_sink(std::get<HubSinkConfig>(output)));
  }
  optimise(job.plan);
  return job;
}

// A job's disk and broker, and a consumer of its files.
class World {
 public:
  explicit World(const Scenario& scenario) : scenario_(scenario) {
    disk.put("/in/1.jsonl", events(0, event_count / 2));
    disk.put("/out/_tmp_of_another_job", "not ours");
    script_.partitions.resize(2);
    for (int n = 0; n < event_count; ++n) script_.partitions[n / 2 % 2].push_back(event(n));
    if (scenario.input == Input::more_files_later) {
      EXPECT_FALSE(run(1).failure);
      earlier_ = disk.files_below("/out");
    }
    disk.put("/in/2.jsonl", events(event_count / 2, event_count));
    if (scenario.input == Input::hub) copy(make_file_source({.path = "/in/"}), topic("in"));
  }

  RunReport run(unsigned threads, const std::function<bool()>& should_stop = [] { return false; }) {
    return run_job(make_job(scenario_, make_source()), {.threads = threads,
                                                        .memory = scenario_.memory,
                                                        .batch_size = 4,
                                                        .rejects_path = "/rejects/all.jsonl",
                                                        .state_folder = "/state",
                                                        .checkpoint_interval = scenario_.checkpoint_interval,
                                                        .files = &disk,
                                                        .clock = &clock_,
                                                        .should_stop = should_stop});
  }

  // Notes what a consumer could have read by now, which must never change. It takes some files of series away.
  void look(std::mt19937& random) {
    for (const auto& [name, bytes] : disk.files_below("/out")) {
      if (name_of(name).starts_with("_tmp_") || (earlier_.contains(name) && earlier_[name] == bytes)) continue;
      EXPECT_FALSE(taken_.contains(name)) << name << " came again";
      EXPECT_EQ(seen_.try_emplace(name, bytes).first->second, bytes) << name << " changed";
      if (name == series_of(name) || random() % 4 != 0) continue;
      taken_[name] = bytes;
      disk.take("/out/" + name);
    }
  }

  // The content of each series of files, in order, and the rejects.
  std::map<std::string, std::vector<std::string>> outcome() {
    if (std::holds_alternative<HubSinkConfig>(scenario_.outputs[0])) copy(read_topic("out"), output("topic.jsonl"));
    Files files = disk.files_below("/out");
    for (const auto& [name, bytes] : taken_) EXPECT_TRUE(files.emplace(name, bytes).second) << name << " came again";
    for (const auto& [name, bytes] : seen_) EXPECT_EQ(files[name], bytes) << name << " changed";
    std::map<std::string, std::vector<std::string>> series;
    for (const auto& [name, bytes] : files)
      series[series_of(name)].push_back(name.ends_with(".avro") ? without_marker(bytes) : bytes);
    series["rejects"] = {without_ids(disk.files_below("/rejects")["all.jsonl"])};
    return series;
  }

  SimulatedDisk disk;

 private:
  static std::string series_of(const std::string& name) {
    const size_t stem = name.find('-');
    return stem == std::string::npos ? name : name.substr(0, stem) + "-*" + name.substr(name.find('.', stem));
  }

  // An Avro file ends with its random marker.
  static std::string without_marker(std::string bytes) {
    const std::string marker = bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 16));
    for (size_t at = 0; !marker.empty() && (at = bytes.find(marker)) != std::string::npos;)
      bytes.erase(at, marker.size());
    return bytes;
  }

  static std::string without_ids(std::string rejects) {
    for (size_t at = 0; (at = rejects.find(R"("id":)")) != std::string::npos;)
      rejects.erase(at, rejects.find(',', at) - at);
    return rejects;
  }

  std::unique_ptr<Source> make_source() {
    if (scenario_.input == Input::script) return make_scripted_source(script_);
    return scenario_.input == Input::hub ? read_topic("in") : make_file_source({.path = "/in/"});
  }

  void copy(std::unique_ptr<Source> from, Output to) {
    const Scenario copying{.query = everything, .outputs = {std::move(to)}};
    const RunReport report =
        run_job(make_job(copying, std::move(from)), {.rejects_path = "/ignored", .files = &disk, .clock = &clock_});
    EXPECT_FALSE(report.failure) << report.failure->what();
  }

  const Scenario& scenario_;
  StoppedClock clock_;
  Script script_;
  Files earlier_;
  Files seen_;
  Files taken_;
};

const std::string window =
    "SELECT k, COUNT(*) AS c, SUM(n) AS s, System.Timestamp() AS e FROM events TIMESTAMP BY t "
    "GROUP BY k, HoppingWindow(second, 20, 10)";
const std::string join =
    "SELECT a.*, b.n AS other FROM events a TIMESTAMP BY t LEFT JOIN events b TIMESTAMP BY t "
    "ON a.k = b.k AND DATEDIFF(second, a, b) BETWEEN 1 AND 3";
const std::string sort = "SELECT * FROM events ORDER BY k DESC, n";

std::vector<Output> named_files() {
  return {output("all.csv"), output("all.json", 0, JsonStyle::array), output("all.csv.gz"), output("all.avro")};
}

std::vector<Scenario> scenarios() {
  return {
      {"RollingFiles", everything, {output("", 4)}},
      {"RollingCsvInFolders", everything, {output("{k}/rows.csv", 7)}},
      {"RollingTypedAndCompressed", everything, {output("{k}/p.parquet", 9), output("z.jsonl.zst", 25)}},
      {"NamedFiles", everything, named_files()},
      {"NamedFilesThatGainRows", everything, named_files(), Input::more_files_later},
      {"NamedFilesByField", everything, {output("{k}/all.jsonl")}, Input::more_files_later},
      {"Window", window, {output("", 5)}},
      {"Join", join, {output("", 20), output("all.csv")}},
      {"SortThatSpills", sort, {output("all.jsonl")}, Input::files, 0, 2000},
      {"CheckpointsInTheBackground", everything, {output("", 4), output("all.csv.gz")}, Input::files, 1},
      {"LiveRollingFiles", everything, {output("{k}/", 4), output("p.parquet", 25)}, Input::script},
      {"LiveWindow", window, {output("", 5)}, Input::script},
      {"LiveJoin", join, {output("", 20), output("all.csv")}, Input::script},
      {"LiveCheckpointsInTheBackground", join, {output("", 5)}, Input::script, 1},
      {"HubToHub", join, {topic("out")}, Input::hub},
      {"LiveToHubAndFiles", window, {topic("out"), output("", 5)}, Input::script},
  };
}

class Crashes : public testing::TestWithParam<Scenario> {
 protected:
  void SetUp() override {
    static std::map<std::string, unsigned> repeats;
    random_.seed(repeats[testing::UnitTest::GetInstance()->current_test_info()->name()]++);
    World calm(GetParam());
    const RunReport report = calm.run(1);
    ASSERT_FALSE(report.failure) << report.failure->what();
    ASSERT_GT(report.rows_written, 10);
    ASSERT_GT(report.rows_rejected, 0);
    expected_ = calm.outcome();
  }

  unsigned any_threads() { return 1 + random_() % 3; }

  // False if the job needs fewer steps.
  bool run_until_fault(World& world, size_t steps, unsigned threads) {
    const Fault fault = random_() % 5 == 0 ? Fault::full : Fault::crash;
    world.disk.fail_after(steps, fault);
    const RunReport report = world.run(threads);
    const bool has_failed = world.disk.has_failed();
    if (report.failure) {
      const std::string_view cause = fault == Fault::full ? SimulatedDisk::full_message : SimulatedDisk::crash_message;
      EXPECT_TRUE(std::string_view(report.failure->what()).contains(cause)) << report.failure->what();
    } else {
      EXPECT_FALSE(has_failed && fault == Fault::full) << "a full disk went unnoticed";
    }
    world.look(random_);
    world.disk.restart(static_cast<Loss>(random_() % 3), random_);
    return has_failed;
  }

  void expect_recovery(World& world, unsigned threads) {
    const RunReport report = world.run(threads);
    ASSERT_FALSE(report.failure) << report.failure->what();
    for (const auto& [name, bytes] : world.disk.files_below("/state")) EXPECT_FALSE(name.contains("/_tmp_")) << name;
    world.disk.restart(Loss::all, random_);
    ASSERT_EQ(world.outcome(), expected_);
  }

  std::mt19937 random_;
  std::map<std::string, std::vector<std::string>> expected_;
};

TEST_P(Crashes, AtEachStepLoseAndRepeatNothing) {
  const size_t stride = std::getenv("PENSTOCK_SANITIZED") != nullptr ? 7 : 1;
  size_t steps = random_() % stride;
  for (bool failed = true; failed && !HasFailure(); steps += stride) {
    SCOPED_TRACE(fmt::format("after {} steps", steps));
    World world(GetParam());
    const unsigned threads = any_threads();
    failed = run_until_fault(world, steps, threads);
    if (random_() % 2 == 0) run_until_fault(world, random_() % 40, any_threads());
    expect_recovery(world, threads % 3 + 1);
  }
  EXPECT_GT(steps, 30);
}

TEST_P(Crashes, AtEachStepOfRecoveryLoseAndRepeatNothing) {
  World world(GetParam());
  size_t steps = 0;
  // Each run gets one step further than the last, and takes up what that left.
  while (run_until_fault(world, steps, any_threads()) && !HasFailure()) ++steps;
  EXPECT_GT(steps, 10);
  expect_recovery(world, any_threads());
}

INSTANTIATE_TEST_SUITE_P(All, Crashes, testing::ValuesIn(scenarios()), testing::PrintToStringParamName());

TEST(CleanStops, AddToNamedFilesUntilTheyAreThoseOfOneRun) {
  const Scenario scenario{"", join, named_files(), Input::script};
  World calm(scenario);
  ASSERT_FALSE(calm.run(1).failure);
  World world(scenario);
  for (unsigned run = 0; run < event_count / 2; ++run) {
    const RunReport report = world.run(1 + run % 3, [rounds = 0]() mutable { return rounds++ == 2; });
    ASSERT_FALSE(report.failure) << report.failure->what();
    if (run == 3) {
      EXPECT_LT(world.outcome()["all.csv"].at(0).size(), calm.outcome()["all.csv"].at(0).size());
    }
  }
  EXPECT_EQ(world.outcome(), calm.outcome());
}

}  // namespace
}  // namespace penstock
