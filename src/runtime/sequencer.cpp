#include "runtime/sequencer.h"

#include <utility>

namespace penstock {

std::optional<Sequencer::Task> Sequencer::claim(const std::function<bool()>& take_work) {
  const std::scoped_lock one_at_a_time(claiming_);
  Task task{.number = claimed_};
  {
    std::unique_lock lock(mutex_);
    moved_on_.wait(lock, [&] { return stopped_ || claimed_ < delivered_ + finished_.size(); });
    if (stopped_) return std::nullopt;
    if (!spare_.empty()) {
      task.delivery = std::move(spare_.back());
      spare_.pop_back();
    }
  }
  if (!task.delivery) task.delivery = std::make_unique<Delivery>();
  if (take_work()) {
    ++claimed_;
    return task;
  }
  const std::scoped_lock lock(mutex_);
  spare_.push_back(std::move(task.delivery));
  return std::nullopt;
}

void Sequencer::finish(Task task, const Deliver& deliver) {
  std::unique_lock lock(mutex_);
  finished_[task.number % finished_.size()] = std::move(task.delivery);
  if (std::exchange(delivering_, true)) return;
  // If delivery throws, `delivering_` stays set, and nothing after the gap is ever delivered.
  while (!stopped_ && finished_[delivered_ % finished_.size()]) {
    std::unique_ptr<Delivery> next = std::move(finished_[delivered_ % finished_.size()]);
    lock.unlock();
    deliver(*next);
    lock.lock();
    spare_.push_back(std::move(next));
    ++delivered_;
    moved_on_.notify_all();
  }
  delivering_ = false;
}

bool Sequencer::deliver_early(Task& task, const Deliver& deliver) {
  {
    std::unique_lock lock(mutex_);
    moved_on_.wait(lock, [&] { return stopped_ || delivered_ == task.number; });
    if (stopped_) return false;
  }
  deliver(*task.delivery);
  return true;
}

void Sequencer::stop() {
  const std::scoped_lock lock(mutex_);
  stopped_ = true;
  moved_on_.notify_all();
}

}  // namespace penstock
