#pragma once

#include <span>
#include <string>

#include "server/jobs/protocol.h"
#include "server/store/store.h"

namespace penstock::server {

// An error that a run repeats is counted, not listed again. Only a job's latest are kept.
void log_job_errors(Store& store, const std::string& job, const std::string& run, std::span<const JobError> errors);

// Newest first. An empty `level` stands for any.
Json list_job_errors(Store& store, const std::string& job, const std::string& level, Time since, Time until);

}  // namespace penstock::server
