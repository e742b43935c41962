#include "runtime/segment.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/threads.h"

namespace penstock {
namespace {

constexpr Duration time_alone = one_millisecond / 2;

}  // namespace

Segment::Segment(Execution& execution, NodeId start, MakeFeed make_feed, std::vector<Gathering*> ends)
    : execution_(execution),
      start_(start),
      make_feed_(std::move(make_feed)),
      ends_(std::move(ends)),
      sequencer_(execution.threads),
      seats_(execution.threads) {}

void Segment::work(Seat& seat, const Enough& enough, Outcome& outcome) {
  if (!seat.worker) seat.worker = std::make_unique<Worker>(execution_, sequencer_, *seat.feed, start_, ends_);
  seat.worker->run([&] {
    if (outcome.ran_dry || (outcome.tasks > 0 && enough && enough())) return false;
    outcome.ran_dry = !seat.feed->claim();
    outcome.tasks += outcome.ran_dry ? 0 : 1;
    return !outcome.ran_dry;
  });
}

Segment::Outcome Segment::run(const Enough& enough, const std::function<void()>& tick) {
  Outcome outcome;
  // Here, so that no source is asked for a reader while another is at work.
  for (Seat& seat : seats_) {
    if (!seat.feed) seat.feed = make_feed_();
  }
  std::atomic<size_t> next_seat = 0;
  run_threads(
      execution_.threads, [&] { work(seats_[next_seat++], enough, outcome); }, [&] { sequencer_.stop(); }, tick);
  outcome.ran_dry |= !ends_.empty() && std::ranges::all_of(ends_, &Gathering::satisfied);
  return outcome;
}

Segment::Outcome Segment::run_promptly(const Enough& enough) {
  if (!seats_.front().feed) seats_.front().feed = make_feed_();
  Outcome alone;
  if (seats_.size() == 1) {
    work(seats_.front(), enough, alone);
    return alone;
  }
  const Duration until = monotonic_ticks() + time_alone;
  work(seats_.front(), [&] { return monotonic_ticks() >= until || (enough && enough()); }, alone);
  if (alone.ran_dry || (enough && enough())) return alone;
  const Outcome together = run(enough, [] {});
  return {alone.tasks + together.tasks, together.ran_dry};
}

void Segment::disconnect() {
  for (Seat& seat : seats_) seat.worker.reset();
}

}  // namespace penstock
