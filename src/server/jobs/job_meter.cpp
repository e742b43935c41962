#include "server/jobs/job_meter.h"

#include <fmt/format.h>

#include <algorithm>

namespace penstock::server {
namespace {

constexpr size_t most_files_listed = 100;

std::string describe_first(const Origin& origin) {
  if (origin.source.empty()) return {};
  return origin.line ? fmt::format("First at line {} of {}.", *origin.line, origin.source)
                     : fmt::format("First at offset {} of {}.", origin.offset, origin.source);
}

}  // namespace

JobMeter::JobMeter(JobFlow& flow, Json earlier) : flow_(flow), earlier_(std::move(earlier)) {
  const bool goes_on = !earlier_.is_null();
  figures_["live"] = flow.is_live();
  figures_["files"] = goes_on ? earlier_["files"] : Json::array();
  figures_["file_count"] = goes_on ? earlier_["file_count"] : Json(0);
}

const Json& JobMeter::measure(const RunReport& report) {
  figures_["at"] = system_clock().now();
  figures_["totals"] = totals(report);
  figures_["stages"] = stages(report);

  const std::vector<std::string> finished = flow_.files().take_finished();
  figures_["file_count"] = figures_["file_count"].get<uint64_t>() + finished.size();
  Json& files = figures_["files"];
  for (const std::string& path : std::span(finished).last(std::min(finished.size(), most_files_listed)))
    files.insert(files.begin(), flow_.shown(path));
  while (files.size() > most_files_listed) files.erase(files.size() - 1);

  const bool has_other_outputs =
      std::ranges::any_of(flow_.outputs(), [](const Json& to) { return to["type"] != "file"; });
  has_published_ |= !finished.empty() || (has_other_outputs && report.rows_written > 0);
  return figures_;
}

// A bounded job's checkpoint holds its counts, but a live job's workers each count from nothing.
Json JobMeter::totals(const RunReport& report) const {
  Json totals = {{"rows_read", report.rows_read},
                 {"rows_written", report.rows_written},
                 {"rows_rejected", report.rows_rejected},
                 {"rows_dropped", report.rows_dropped}};
  if (flow_.is_live() && !earlier_.is_null()) {
    const Json& before = earlier_["totals"];
    for (const auto& [key, count] : totals.items()) count = count.get<uint64_t>() + before[key].get<uint64_t>();
    if (before.contains("watermark")) totals["watermark"] = before["watermark"];
  }
  if (status_.watermark) totals["watermark"] = time_text(*status_.watermark);
  if (flow_.is_live()) totals["waiting_for"] = flow_.shown(status_.laggard);
  if (const uint64_t all = progress_.bytes_in_all.value_or(0); all > 0 && !flow_.is_live())
    totals["progress"] = std::min(static_cast<double>(progress_.bytes_read) / static_cast<double>(all), 1.0);
  totals["outputs"] = flow_.outputs();
  return totals;
}

Json JobMeter::stages(const RunReport& report) const {
  Json stages = flow_.stages();
  for (size_t i = 0; i < stages.size(); ++i) {
    const StageReport own = i < report.stages.size() ? report.stages[i] : StageReport();
    const bool is_known =
        !earlier_.is_null() && i < earlier_["stages"].size() && earlier_["stages"][i]["name"] == stages[i]["name"];
    const Json before = is_known ? earlier_["stages"][i] : Json::object();
    stages[i]["rows"] = own.rows + (flow_.is_live() ? before.value("rows", uint64_t{0}) : 0);
    stages[i]["rejected"] = own.rejected + before.value("rejected", uint64_t{0});
    stages[i]["seconds"] = static_cast<double>(own.time) / one_second + before.value("seconds", 0.0);
  }
  return stages;
}

std::vector<JobError> JobMeter::new_errors(const RunReport& report) {
  std::vector<JobError> errors;
  const auto add = [&](JobError error) {
    uint64_t& told = told_[{error.stage, error.message}];
    error.count -= std::exchange(told, error.count);
    if (error.count > 0) errors.push_back(std::move(error));
  };
  for (const StageReport& stage : report.stages) {
    if (stage.rejected == 0) continue;
    const std::string name = flow_.shown(stage.name);
    uint64_t others = stage.rejected;
    for (const RejectGroup& group : report.reject_groups) {
      if (group.stage != stage.name) continue;
      add({"error", name, "Rejected: " + flow_.shown(group.reason), flow_.shown(describe_first(group.first)), true,
           group.count});
      others -= group.count;
    }
    add({"error", name, "Rejected for other reasons", "The rejected rows give each reason.", true, others});
  }
  add({"warning", "", "Rows were dropped", "By the output error policy, or for being late.", false,
       report.rows_dropped});
  return errors;
}

}  // namespace penstock::server
