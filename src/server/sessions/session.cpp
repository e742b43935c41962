#include "server/sessions/session.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "plan/ancestry.h"
#include "server/api_error.h"

namespace penstock::server {
namespace {

// A run that waits for a broker which is not there must not keep out the edit that names another.
constexpr Duration time_to_end = 3 * one_second;
constexpr size_t most_warnings = 5;

// Whether rows that a bounded stage has taken may still be inside it.
bool holds_rows(const StageRun& run) {
  const Plan& plan = run.plan->plan();
  for (const Node& node : plan.nodes) {
    if (node.stage != run.stage.id) continue;
    if (uses_time(node) || node.as<Sort>() || node.as<Over>() || node.as<Union>() || node.as<Limit>()) return true;
  }
  return false;
}

}  // namespace

Session::Session(const Json& bundle, std::string folder) : folder_(std::move(folder)) {
  adopt(std::make_shared<SessionPlan>(bundle, system_clock().now()));
}

Session::~Session() {
  const std::scoped_lock lock(board_.mutex);
  for (auto& [name, station] : stations_) cancel(station.work);
}

void Session::apply(const Json& bundle) {
  try {
    auto plan = std::make_shared<SessionPlan>(bundle, plan_->start());
    problem_.reset();
    const std::scoped_lock lock(board_.mutex);
    if (!plan->is_same_as(*plan_)) adopt(std::move(plan));
  } catch (const Error& error) {
    problem_ = {"The session goes on with an earlier version of the draft. " + error.diagnostic().message,
                {},
                error.diagnostic().hint};
  }
}

void Session::adopt(std::shared_ptr<const SessionPlan> plan) {
  const std::shared_ptr<const SessionPlan> before = std::exchange(plan_, std::move(plan));
  for (auto station = stations_.begin(); station != stations_.end();) {
    if (plan_->stages().contains(station->first)) {
      ++station;
      continue;
    }
    if (station->second.work.run) abandon(station->second);
    station = stations_.erase(station);
  }

  auto old_queues = std::exchange(board_.queues, {});
  for (const auto& [name, stage] : plan_->stages()) {
    Station& station = stations_[name];
    for (const SessionPlan::Inlet& inlet : stage.inlets) {
      const std::pair key(fold_name(inlet.from), name);
      const std::shared_ptr<Queue>& queue = board_.queues[key] =
          old_queues.contains(key) ? old_queues[key] : std::make_shared<Queue>();
      queue->writer = inlet.writer;
      queue->reader = name;
      queue->is_ahead_of_mask = inlet.is_ahead_of_mask;
      if (inlet.port != nullptr) {
        queue->port = inlet.port->name;
        queue->is_live = inlet.port->is_live;
      }

      // Masks fail closed: what passed a mask before it was changed must not come out after.
      const std::string& masks = plan_->stages().at(inlet.writer).masks;
      if (!old_queues.contains(key) || masks.empty() || masks == before->stages().at(inlet.writer).masks) continue;
      if (!queue->rows().empty()) {
        station.tally.warnings.push_back({fmt::format("An earlier mask was changed, so its queue lost {}",
                                                      format_count(queue->rows().size(), "row"))});
      }
      queue->drop_rows();
      queue->table.clear();
      if (StageRun* run = stations_[inlet.writer].work.run.get()) run->is_abandoned = true;
    }
  }
  board_.changed.notify_all();
}

void Session::switch_stages(const std::optional<std::vector<std::string>>& names, bool on) {
  const std::scoped_lock lock(board_.mutex);
  std::vector<Station*> chosen;
  for (const std::string& name : names.value_or(std::vector<std::string>())) {
    const auto found = stations_.find(fold_name(name));
    if (found == stations_.end()) {
      throw ApiError(Status::not_found, fmt::format("The test session has no stage called '{}'", name),
                     "It follows the draft as it was last saved.");
    }
    chosen.push_back(&found->second);
  }
  // Starting the rest of a flow does not read its files again.
  const bool is_midway =
      std::ranges::any_of(stations_, [&](const auto& entry) { return entry.second.work.run || has_work(entry.first); });
  for (auto& [name, station] : stations_) {
    const bool is_read = station.has_finished && plan_->stages().at(name).role == flow::Role::input;
    if (!names && !(is_read && is_midway)) chosen.push_back(&station);
  }
  for (Station* station : chosen) {
    if (std::exchange(station->is_on, on) || !on) continue;
    station->has_finished = false;
    station->failure.reset();
    station->tally.warnings.clear();
  }
  // All that a stage which has finished can do is to run again.
  for (auto& [name, station] : stations_) station.has_finished &= !(on && !names && !is_midway);
}

void Session::tend() {
  const std::scoped_lock lock(board_.mutex);
  board_.needs_tending.clear();
  leftovers_.remove_if([](const Work& work) { return work.run->is_over; });
  for (auto& [name, station] : stations_) tend(name, station);
}

void Session::tend(const std::string& name, Station& station) {
  const SessionPlan::Stage& stage = plan_->stages().at(name);
  Work& work = station.work;
  if (work.run && work.run->is_over) conclude(station);
  const bool may_run = station.is_on && !stage.error;
  if (work.run) {
    StageRun& run = *work.run;
    const bool is_outdated = run.is_abandoned || (!stage.error && stage.signature != run.stage.signature);
    if (!run.is_cancelled && (is_outdated || (run.stage.is_live && !may_run))) {
      run.commits_when_cancelled = run.stage.role == flow::Role::output && !run.stage.is_live && run.rows_in > 0 &&
                                   stage.masks == run.stage.masks;
      cancel(work);
    }
    if (!run.stage.is_live && std::exchange(run.is_paused, !may_run) == may_run) board_.changed.notify_all();
    if (!is_outdated || monotonic_ticks() - work.cancelled_at < time_to_end) return;
    if (run.rows_in > 0)
      station.tally.warnings.push_back(
          {"It did not stop in time for a change, and starts over without the rows that it held"});
    abandon(station);
  }
  if (may_run && (stage.role == flow::Role::input || stage.is_live || has_work(name))) start(name, station);
}

void Session::start(const std::string& name, Station& station) {
  const SessionPlan::Stage& stage = plan_->stages().at(name);
  if (!stage.is_live) discard_state(station);
  if (station.folder.empty()) station.folder = fmt::format("{}{}/", folder_, ++folders_made_);
  std::vector<std::shared_ptr<Queue>> inlets;
  inlets.reserve(stage.inlets.size());
  for (const SessionPlan::Inlet& inlet : stage.inlets)
    inlets.push_back(board_.queues.at({fold_name(inlet.from), name}));
  station.has_finished = false;
  station.work.run = std::make_unique<StageRun>(board_, plan_, stage, name, station.folder, std::move(inlets));
  station.work.thread = std::jthread(&StageRun::run, station.work.run.get());
}

void Session::cancel(Work& work) {
  if (!work.run || std::exchange(work.run->is_cancelled, true)) return;
  work.cancelled_at = monotonic_ticks();
  board_.changed.notify_all();
}

void Session::abandon(Station& station) {
  cancel(station.work);
  station.work.run->is_abandoned = true;
  station.tally.add(*station.work.run);
  station.folder.clear();
  leftovers_.push_back(std::exchange(station.work, {}));
}

void Session::conclude(Station& station) {
  const Work work = std::exchange(station.work, {});
  const StageRun& run = *work.run;
  const bool is_input = run.stage.role == flow::Role::input;
  const auto warn = [&](std::string message) { station.tally.warnings.push_back({std::move(message)}); };
  board_.waits_for.erase(run.name);
  station.tally.add(run);
  if (!run.figures.state_to_discard.empty()) {
    warn(is_input ? "It reads something else now, so later stages start over"
                  : "It was changed, so it starts over without the rows that it held");
    for (Queue* queue : is_input ? run.outlets() : std::vector<Queue*>()) queue->push_end({});
    discard_state(station);
  } else if (run.has_finished) {
    for (Queue* queue : run.unfinished) queue->skip_to_end();
    for (const std::shared_ptr<Queue>& queue : run.inlets) queue->watermark = 0;
    station.has_finished = true;
    station.is_on &= !is_input;
    discard_state(station);
  } else if (run.figures.failure && !run.is_cancelled) {
    station.failure = run.figures.failure->diagnostic();
    station.is_on = false;
  } else if (run.figures.failure && (run.commits_when_cancelled || (run.stage.is_live && run.rows_in > 0))) {
    station.tally.warnings.push_back(run.figures.failure->diagnostic());
  } else if (!run.stage.is_live && run.rows_in > 0 && (is_input || holds_rows(run))) {
    warn(is_input ? "It was changed, so it reads its input again from the start"
                  : "It was changed, so it starts over without the rows that it held");
  }
  board_.changed.notify_all();
}

void Session::discard_state(Station& station) {
  std::error_code ignored;  // The whole folder goes when the session ends.
  if (!station.folder.empty()) std::filesystem::remove_all(std::exchange(station.folder, {}), ignored);
}

bool Session::has_work(const std::string& name) const {
  return std::ranges::any_of(
      board_.queues, [&](const auto& entry) { return entry.second->reader == name && entry.second->has_work(); });
}

void Session::Tally::add(const StageRun& run) {
  rows_in += run.rows_in;
  rows_out += run.stage.role == flow::Role::output ? run.figures.rows_written : run.rows_out;
  for (const StageReport& stage : run.figures.stages) rows_rejected += stage.rejected;
  for (const RejectGroup& group : run.figures.reject_groups) rejects[group.reason] += group.count;
  for (const std::vector<Diagnostic>* told : {&run.notices, &run.figures.warnings}) {
    for (const Diagnostic& warning : *told) {
      if (!std::ranges::contains(warnings, warning.message, &Diagnostic::message)) warnings.push_back(warning);
    }
  }
  if (warnings.size() > most_warnings) warnings.erase(warnings.begin(), warnings.end() - most_warnings);
}

}  // namespace penstock::server
