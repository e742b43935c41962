// What a test session shows of itself.

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "server/api_error.h"
#include "server/sessions/session.h"

namespace penstock::server {
namespace {

constexpr size_t most_listed_bytes = size_t{8} << 20;

Json problem_json(const char* level, const Diagnostic& diagnostic) {
  Json problem = {{"level", level}, {"message", diagnostic.message}};
  if (!diagnostic.hint.empty()) problem["hint"] = diagnostic.hint;
  return problem;
}

}  // namespace

Json Session::describe(const SessionPlan::Stage& stage, const Station& station) const {
  const StageRun* run = station.work.run.get();
  Tally tally = station.tally;
  if (run != nullptr) tally.add(*run);

  const char* state = station.is_on ? "running" : "stopped";
  if (station.is_on && run != nullptr && run->is_held_back) state = "held_back";
  if (station.has_finished && !has_work(fold_name(stage.name))) state = "finished";
  if (station.failure) state = "failed";
  if (stage.error) state = "invalid";

  Json problems = Json::array();
  if (stage.error || station.failure)
    problems.push_back(problem_json("error", stage.error ? *stage.error : *station.failure));
  for (const auto& [reason, count] : tally.rejects)
    problems.push_back({{"level", "warning"}, {"message", reason}, {"count", count}});
  for (const Diagnostic& warning : tally.warnings) problems.push_back(problem_json("warning", warning));
  return {{"name", plan_->flow().secrets.conceal(stage.name)},
          {"running", station.is_on},
          {"state", state},
          {"rows_in", tally.rows_in},
          {"rows_out", tally.rows_out},
          {"rows_rejected", tally.rows_rejected},
          {"problems", std::move(problems)}};
}

Json Session::status() {
  const flow::Secrets& secrets = plan_->flow().secrets;
  const std::scoped_lock lock(board_.mutex);
  Json stages = Json::array();
  Json queues = Json::array();
  for (const auto& [name, stage] : plan_->stages()) {
    stages.push_back(describe(stage, stations_.at(name)));
    for (const SessionPlan::Inlet& inlet : stage.inlets) {
      const Queue& queue = find_queue(inlet.from, name);
      queues.push_back({{"from", secrets.conceal(inlet.from)},
                        {"to", secrets.conceal(stage.name)},
                        {"rows", queue.rows().size()},
                        {"bytes", queue.bytes()},
                        {"full", queue.is_full()}});
    }
  }
  Json status = {{"stages", std::move(stages)}, {"queues", std::move(queues)}};
  if (problem_) status["problem"] = problem_json("warning", *problem_);
  return status;
}

Queue& Session::find_queue(const std::string& from, const std::string& to) {
  const auto found = board_.queues.find({fold_name(from), fold_name(to)});
  if (found != board_.queues.end()) return *found->second;
  throw ApiError(Status::not_found, fmt::format("The test session has no connection from '{}' to '{}'", from, to),
                 "It follows the draft as it was last saved.");
}

Json Session::list_queue(const std::string& from, const std::string& to, size_t offset, size_t limit, bool reveals) {
  std::unique_lock lock(board_.mutex);
  const Queue& queue = find_queue(from, to);
  const bool is_withheld = !reveals && queue.is_ahead_of_mask;
  Json listing = {{"total", queue.rows().size()}, {"withheld", is_withheld}, {"rows", Json::array()}};
  if (is_withheld) return listing;
  uint64_t number = queue.rows_gone() + offset;
  std::vector<QueuedRow> rows;
  size_t bytes = 0;
  for (size_t i = offset; i < queue.rows().size() && rows.size() < limit && bytes < most_listed_bytes; ++i)
    bytes += rows.emplace_back(queue.rows()[i]).packed.size();
  lock.unlock();

  std::map<RowFormPtr, RowViewer> viewers;
  for (const QueuedRow& row : rows) {
    const flow::RecordedRow seen = viewers.try_emplace(row.form, row.form).first->second.view(row);
    listing["rows"].push_back({{"number", ++number},
                               {"bytes", row.packed.size()},
                               {"time", time_text(row.time)},
                               {"row", flow::json_of(seen.fields.get(), &row.form->secrets)},
                               {"attributes", flow::json_of(seen.attributes.get(), &row.form->secrets)}});
  }
  return listing;
}

void Session::empty_queue(const std::string& from, const std::string& to) {
  const std::scoped_lock lock(board_.mutex);
  find_queue(from, to).drop_rows();
  board_.changed.notify_all();
}

}  // namespace penstock::server
