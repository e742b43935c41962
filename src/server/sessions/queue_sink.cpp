#include "server/sessions/queue_sink.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/units.h"

namespace penstock::server {
namespace {

// For rows that cannot be held back, as when a join must read all of one branch of a file before the other.
constexpr size_t most_overflow = size_t{512} << 20;

size_t memory_for(size_t rows, size_t bytes) { return bytes + rows * sizeof(QueuedRow); }

class QueueParcel final : public Parcel {
 public:
  QueueParcel(RowFormPtr form, const PartitionId* partition) : form_(std::move(form)), partition_(partition) {}

  size_t size() const override { return memory_for(rows.size(), bytes); }

  void add(const Batch& batch, Output& /*rejects*/) override {
    if (!form_) return;
    for (const Row row : batch.rows) {
      packed_.clear();
      for (const ColumnId column : form_->columns) pack(packed_, batch.columns[column][row]);
      if (form_->has_originals) pack(packed_, batch.originals != nullptr ? batch.originals[row] : Value());
      bytes += packed_.size();
      rows.push_back({form_, std::string(packed_.view()), batch.times[row], batch.positions[row],
                      partition_ != nullptr ? *partition_ : 0});
    }
  }

  std::vector<QueuedRow> rows;
  size_t bytes = 0;

 private:
  RowFormPtr form_;
  const PartitionId* partition_;
  Buffer packed_;
};

}  // namespace

std::unique_ptr<Parcel> QueueSink::make_parcel() const {
  return std::make_unique<QueueParcel>(port_ != nullptr ? port_->form : nullptr,
                                       origin_ != nullptr ? &run_.partition : nullptr);
}

void QueueSink::accept(Parcel& parcel, bool may_commit) {
  auto& rows = static_cast<QueueParcel&>(parcel);
  std::ranges::move(rows.rows, std::back_inserter(held_));
  rows.rows.clear();
  held_bytes_ += std::exchange(rows.bytes, 0);
  if (may_commit) return flush();
  if (memory_for(held_.size(), held_bytes_) <= most_overflow) return;
  throw Error::failure(
      fmt::format("No row in the first {} has the fields that are to be masked", format_size(most_overflow)),
      "Check their spelling. If the rows may all lack one, mark it optional.");
}

void QueueSink::flush() {
  if (held_.empty()) return;
  const std::vector<Partition> busy = partitions(false);
  std::unique_lock lock(run_.board.mutex);
  for (auto row = held_.begin(); row != held_.end();) {
    const std::vector<Queue*> queues = wait_for_room(lock);
    const bool overflows = std::ranges::any_of(queues, &Queue::is_full);
    for (Queue* queue : queues) {
      queue->partitions = busy;
      queue->is_quiet = false;
      if (!queue->has_work()) run_.board.needs_tending.signal();
      run_.board.waits_for.erase(queue->reader);
    }
    do {
      for (Queue* queue : queues) queue->push(queue == queues.back() ? std::move(*row) : *row);
      run_.rows_out += port_->carries_rejects ? 0 : 1;
    } while (++row != held_.end() && (overflows || std::ranges::none_of(queues, &Queue::is_full)));
    run_.board.changed.notify_all();
  }
  held_.clear();
  held_bytes_ = 0;
  if (!run_.stage.is_live) run_.wait_for_turn(lock);
}

std::vector<Queue*> QueueSink::wait_for_room(std::unique_lock<std::mutex>& lock) {
  Board& board = run_.board;
  const absl::Cleanup go_on = [&] {
    run_.is_held_back = false;
    board.waits_for.erase(run_.name);
  };
  for (;; board.changed.wait(lock)) {
    std::vector<Queue*> queues = run_.outlets(&port_->name);
    const auto full = std::ranges::find_if(queues, &Queue::is_full);
    if (run_.is_cancelled || (full == queues.end() && !run_.is_paused)) return queues;
    for (Queue* queue : run_.outlets()) queue->stall();
    run_.is_held_back = !run_.is_paused;
    if (run_.is_paused) {
      board.waits_for.erase(run_.name);
      continue;
    }
    if (std::exchange(board.waits_for[run_.name], (*full)->reader) != (*full)->reader) board.changed.notify_all();
    if (!board.is_deadlocked(run_.name)) continue;
    if (memory_for((*full)->rows().size(), (*full)->bytes()) <= most_overflow) return queues;
    throw Error::failure(fmt::format("Over {} of its rows wait for a stage that must first read all of another input",
                                     format_size(most_overflow)),
                         "Test with less data, or start the flow as a job.");
  }
}

void QueueSink::prepare(const HeaderPtr& header) {
  flush();
  if (header && port_ == run_.stage.ports.data()) run_.header = header->names();
}

std::vector<Partition> QueueSink::partitions(bool is_caught_up) const {
  if (origin_ == nullptr) return {{.name = "an earlier step", .caught_up = is_caught_up}};
  std::vector<Partition> all(std::from_range, origin_->partitions());
  for (Partition& partition : all) partition.caught_up &= is_caught_up;
  return all;
}

void QueueSink::report(const TimeReport& time) {
  if (!held_.empty()) return;
  const std::vector<Partition> now = partitions(origin_ != nullptr || time.is_caught_up);
  const std::scoped_lock lock(run_.board.mutex);
  for (Queue* queue : run_.outlets(&port_->name)) {
    queue->partitions = now;
    queue->is_quiet = time.is_quiet;
    queue->push_watermark(time.watermark);
  }
}

}  // namespace penstock::server
