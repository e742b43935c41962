#pragma once

#include <string>
#include <vector>

#include "server/worker/channel.h"
#include "server/workspace.h"

// What passes between the server and a job's worker. Each of the worker's messages has any of the keys `figures`,
// `errors` and `end`.
namespace penstock::server {

inline std::string job_folder(const Workspace& workspace, const std::string& id) {
  return workspace.jobs_folder() + id + '/';
}
inline std::string state_folder_in(const std::string& job_folder) { return job_folder + "state/"; }

struct JobSettings {
  unsigned cores = 0;
  uint64_t memory = 0;
  std::string on_error;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobSettings, cores, memory, on_error)

// Where a run begins. It is the same for each of its workers, and only the first to get going acts on it.
struct JobStart {
  bool starts_over = false;
  Time output_time = 0;  // With 0, a run that starts over takes all its input.
  std::vector<std::string> discard_state;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobStart, starts_over, output_time, discard_state)

struct JobOrder {
  std::string run;
  std::string folder;
  std::string files_folder;
  Json bundle;
  std::string flow_digest;  // Changes with what the flow does.
  JobSettings settings;
  JobStart start;
  bool only_closes = false;  // Reads nothing, but closes the files that a crashed worker of a live job left open.
  Json figures;              // The last that the server had of this run, or null.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobOrder, run, folder, files_folder, bundle, flow_digest, settings, start,
                                   only_closes, figures)

// It holds no row's value and no secret.
struct JobError {
  std::string level;
  std::string stage;
  std::string message;
  std::string hint;
  bool rejects_rows = false;
  uint64_t count = 1;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobError, level, stage, message, hint, rejects_rows, count)

struct JobEnd {
  enum class Kind : uint8_t {
    finished,
    stopped,      // With its outputs closed.
    interrupted,  // Asked to stop while it could not close them.
    failed,
    retries,  // An output cannot take a row, and its policy is to try again.
    crashed,  // The worker went without a word.
  };
  Kind kind = Kind::crashed;
  JobError error;  // For the last three.
  std::vector<std::string> discard_state;
  bool leaves_nothing = false;  // The next start has nothing to go on from.
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobEnd, kind, error, discard_state, leaves_nothing)

// The worker's task. Its request is a JobOrder.
void run_job_task(const Json& request, Channel& server);

}  // namespace penstock::server
