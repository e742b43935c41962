// Whichever call of the file system fails, a job leaves only whole files behind.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <map>

#include "connectors/file/file_sink.h"
#include "connectors/file/file_source.h"
#include "plan/optimise.h"
#include "runtime/job.h"
#include "runtime/simulated_disk.h"

namespace penstock {
namespace {

// Copies in.jsonl to files of 400 rows, and sorts it into sorted.jsonl.
Job make_job() {
  Job job;
  job.plan.start_stage("all");
  const Relation rows = add_scan(job.plan, 0, "in", false);
  const Formula key{resolve_field(job.plan, rows.shape, {.name = "n"}), "n"};
  job.plan.add(Write{.output = 0, .shape = rows.shape}, {rows.node});
  job.plan.add(Write{.output = 1, .shape = rows.shape}, {job.plan.add(Sort{{{key, true}}}, {rows.node})});
  optimise(job.plan);
  job.sources.push_back(make_file_source({.path = "/in.jsonl"}));
  job.sinks.push_back(make_file_sink({.path = PathPattern("/out/"), .max_records = 400}));
  job.sinks.push_back(make_file_sink({.path = PathPattern("/out/sorted.jsonl")}));
  return job;
}

std::string lines(int first, int end, int step) {
  std::string text;
  for (int n = first; n != end; n += step) text += fmt::format("{{\"n\":{}}}\n", n);
  return text;
}

TEST(FailingDisk, LeavesOnlyWholeFilesAndKeepsTheOlderOne) {
  size_t calls = 0;
  for (bool succeeded = false; !succeeded; ++calls) {
    SCOPED_TRACE(calls);
    SimulatedDisk disk;
    disk.put("/in.jsonl", lines(0, 1200, 1) + "not json\n");
    disk.put("/out/sorted.jsonl", "older");
    disk.fail_after(calls, SimulatedDisk::Fault::full);
    const RunReport report =
        run_job(make_job(),
                {.threads = 3, .memory = 50'000, .batch_size = 8, .rejects_path = "/rejects.jsonl", .files = &disk});
    succeeded = !report.failure;
    ASSERT_TRUE(succeeded || report.failure->diagnostic().message == SimulatedDisk::full_message);

    std::map<std::string, std::string> files = disk.files_below("/out");
    EXPECT_EQ(files.extract("sorted.jsonl").mapped(), succeeded ? lines(1199, -1, -1) : "older");
    EXPECT_EQ(report.files.size(), succeeded ? 4 : files.size());
    int next = 0;
    for (const auto& [name, text] : files) {
      EXPECT_TRUE(name.starts_with("part-")) << name;
      EXPECT_EQ(text, lines(next, next + 400, 1));
      next += 400;
    }
  }
  EXPECT_GT(calls, 20);
}

}  // namespace
}  // namespace penstock
