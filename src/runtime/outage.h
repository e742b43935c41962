#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/connector.h"

namespace penstock {

// The one retry policy: tells the user that something is out of reach, paces the attempts, and tells when it is back.
// Any thread may call it.
class Outage {
 public:
  // `subject` starts a sentence, as in "The topic calls".
  Outage(const Surroundings& surroundings, std::string subject);

  // For what retries by itself. Tells of the problem at once, and then twice a minute.
  void report(std::string_view problem);
  // Reports, then waits before the next attempt, longer each time. Throws instead once the job is asked to stop, or if
  // a bounded job has waited for a minute.
  void wait(std::string_view problem);
  // After any success.
  void end();

 private:
  struct Spell {
    Duration since = 0;
    Duration told = 0;
    Duration pause = 0;
  };

  const Surroundings& surroundings_;
  std::string subject_;
  std::mutex mutex_;
  std::optional<Spell> spell_;
};

}  // namespace penstock
