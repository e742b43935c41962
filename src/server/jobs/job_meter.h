#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/jobs/job_flow.h"

namespace penstock::server {

// In a worker: turns what the runtime reports into the figures and errors of a job's run.
class JobMeter {
 public:
  // `earlier` are the figures that this worker goes on from, or null.
  JobMeter(JobFlow& flow, Json earlier);

  void note(const LiveStatus& status) { status_ = status; }
  void note(const Progress& progress) { progress_ = progress; }
  const Json& measure(const RunReport& report);
  const Json& figures() const { return figures_; }
  // Of the rows that were rejected or dropped since the last call.
  std::vector<JobError> new_errors(const RunReport& report);
  // Whether readers may have seen any of this worker's output.
  bool has_published() const { return has_published_; }

 private:
  Json totals(const RunReport& report) const;
  Json stages(const RunReport& report) const;

  JobFlow& flow_;
  const Json earlier_;
  Json figures_;
  LiveStatus status_;
  Progress progress_;
  bool has_published_ = false;
  std::map<std::pair<std::string, std::string>, uint64_t> told_;  // By stage and message.
};

}  // namespace penstock::server
