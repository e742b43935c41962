#pragma once

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "server/sessions/stage_run.h"

namespace penstock::server {

// A test session, in its worker. One thread calls it; each stage that runs has a thread of its own.
class Session {
 public:
  // `folder` is for its stages' state. Throws as `SessionPlan` does.
  Session(const Json& bundle, std::string folder);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  // Stops all stages. Live outputs commit what they have taken.
  ~Session();

  // Goes on with this version of the flow, or if that cannot be read, with the one that it has.
  void apply(const Json& bundle);
  // All stages, if none are named.
  void switch_stages(const std::optional<std::vector<std::string>>& names, bool on);
  // Starts and ends runs. It is due when `descriptor` is readable, and once a second.
  void tend();
  int descriptor() const { return board_.needs_tending.descriptor(); }

  // As the API gives them.
  Json status();
  Json list_queue(const std::string& from, const std::string& to, size_t offset, size_t limit, bool reveals);
  void empty_queue(const std::string& from, const std::string& to);

 private:
  struct Tally {
    uint64_t rows_in = 0;
    uint64_t rows_out = 0;
    uint64_t rows_rejected = 0;
    std::map<std::string, uint64_t> rejects;  // By reason.
    std::vector<Diagnostic> warnings;

    void add(const StageRun& run);
  };
  struct Work {
    std::unique_ptr<StageRun> run;
    std::jthread thread;
    Duration cancelled_at = 0;
  };
  struct Station {
    bool is_on = false;
    bool has_finished = false;
    std::optional<Diagnostic> failure;
    Tally tally;         // Of the runs that are over.
    std::string folder;  // Where the next run resumes. Empty if it starts afresh.
    Work work;
  };

  // All of these need the board's mutex.
  void adopt(std::shared_ptr<const SessionPlan> plan);
  void tend(const std::string& name, Station& station);
  void start(const std::string& name, Station& station);
  void cancel(Work& work);
  void abandon(Station& station);
  void conclude(Station& station);
  void discard_state(Station& station);
  bool has_work(const std::string& name) const;
  Queue& find_queue(const std::string& from, const std::string& to);
  Json describe(const SessionPlan::Stage& stage, const Station& station) const;

  const std::string folder_;
  Board board_;
  std::shared_ptr<const SessionPlan> plan_;
  std::optional<Diagnostic> problem_;  // Why the draft's last version is not in use.
  uint64_t folders_made_ = 0;
  std::map<std::string, Station> stations_;  // By folded name.
  std::list<Work> leftovers_;                // Of stages that are gone, or runs that would not end.
};

}  // namespace penstock::server
