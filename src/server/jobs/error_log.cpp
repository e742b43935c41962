#include "server/jobs/error_log.h"

namespace penstock::server {
namespace {

constexpr int most_kept = 500;
constexpr int longest_text = 2000;

}  // namespace

void log_job_errors(Store& store, const std::string& job, const std::string& run, std::span<const JobError> errors) {
  if (errors.empty()) return;
  store.transaction([&] {
    for (const JobError& error : errors) {
      store.run(
          "INSERT INTO job_errors SELECT NULL, id, ?2, ?3, ?4, substr(?5, 1, ?10), substr(?6, 1, ?10), ?7, ?8, ?9, ?9 "
          "FROM jobs WHERE id = ?1 ON CONFLICT DO UPDATE SET count = count + ?8, last_at = ?9",
          {job, run, error.level, error.stage, error.message, error.hint, error.rejects_rows, error.count, now_text(),
           longest_text});
    }
    store.run(
        "DELETE FROM job_errors WHERE id IN "
        "(SELECT id FROM job_errors WHERE job = ? ORDER BY last_at DESC LIMIT -1 OFFSET ?)",
        {job, most_kept});
  });
}

Json list_job_errors(Store& store, const std::string& job, const std::string& level, Time since, Time until) {
  Json errors = store.all(
      "SELECT id, level, stage, message, hint, rejects_rows, count, first_at, last_at FROM job_errors "
      "WHERE job = ? AND ? IN ('', level) AND last_at >= ? AND first_at < ? ORDER BY last_at DESC, id DESC",
      {job, level, time_text(since), time_text(until)});
  for (Json& error : errors) {
    if (error["stage"].get_ref<const std::string&>().empty()) error.erase("stage");
  }
  return errors;
}

}  // namespace penstock::server
