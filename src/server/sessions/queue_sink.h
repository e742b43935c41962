#pragma once

#include <memory>
#include <vector>

#include "runtime/sink.h"
#include "server/sessions/stage_run.h"

namespace penstock::server {

struct TimeReport {
  Time watermark = 0;
  bool is_caught_up = false;
  bool is_quiet = false;
};

// Puts the rows of one of a stage's outputs into the queue of each stage that reads it, and waits while one is full.
class QueueSink final : public Sink {
 public:
  // With no `port` it drops them. `origin` is the live source whose partitions they still belong to, if any.
  QueueSink(StageRun& run, const SessionPlan::Port* port, Source* origin) : run_(run), port_(port), origin_(origin) {}

  void open(const Write& /*write*/, Surroundings& /*surroundings*/) override {}
  std::unique_ptr<Parcel> make_parcel() const override;
  void accept(Parcel& parcel, bool may_commit) override;
  void flush() override;
  void prepare(const HeaderPtr& header) override;

  // Between a live job's rounds.
  void report(const TimeReport& time);

 private:
  std::vector<Partition> partitions(bool is_caught_up) const;
  // Returns the queues to push to.
  std::vector<Queue*> wait_for_room(std::unique_lock<std::mutex>& lock);

  StageRun& run_;
  const SessionPlan::Port* port_;
  Source* origin_;
  std::vector<QueuedRow> held_;  // Until a mask has seen its fields.
  size_t held_bytes_ = 0;
};

}  // namespace penstock::server
