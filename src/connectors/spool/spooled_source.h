#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/messages/payload.h"
#include "connectors/spool/spool.h"
#include "runtime/source.h"

namespace penstock {

// Takes messages that others push, on a thread of its own, whether or not the job is ready for them.
class Receiver {
 public:
  virtual ~Receiver() = default;
  // Before `open`, for a sample: it is to take no message from a job, and to leave no session behind.
  virtual void only_listen_in() {}
  // Throws if nothing can be received. `saved` is what `state` last gave, padded, or empty.
  virtual void open(const Surroundings& surroundings, const std::string& name, std::string_view saved) = 0;
  // Fills the spool until `stop` is readable, and then takes what it would otherwise lose. A signal then interrupts any
  // call that blocks. Throwing ends the job.
  virtual void run(Spool& spool, const Wakeup& stop) = 0;
  // Once `run` has returned.
  virtual std::vector<Diagnostic> warnings() const { return {}; }

  // Other threads call these while it runs. The first says whether the job should wait for it before it starts.
  virtual bool is_starting() const { return false; }
  virtual bool is_in_touch() const { return true; }
  virtual std::string state() const { return {}; }
};

// Lets one kind of notice be given at once, and then now and again.
class Reminder {
 public:
  bool is_due() {
    const Duration now = monotonic_ticks();
    if (told_ && now - *told_ < 10 * one_second) return false;
    told_ = now;
    return true;
  }

 private:
  std::optional<Duration> told_;
};

struct SpooledSourceConfig {
  std::string kind;   // What its state is about.
  std::string place;  // For people.
  PayloadFormat format;
  uint64_t max_spool_size = 0;
  bool keys_are_topics = false;  // Otherwise the topic is the place.
};

// A live source of one partition, which reads what the receiver has spooled exactly once.
std::unique_ptr<Source> make_spooled_source(SpooledSourceConfig config, std::unique_ptr<Receiver> receiver);

}  // namespace penstock
