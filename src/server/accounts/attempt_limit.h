#pragma once

#include <map>
#include <mutex>
#include <string>

#include "base/time.h"

namespace penstock::server {

// Limits guesses at passwords: by one address at one user, by one address in all, and at one user from everywhere.
class AttemptLimit {
 public:
  static constexpr Duration period = 5 * one_minute;

  explicit AttemptLimit(const Clock& clock = system_clock()) : clock_(clock) {}

  // Counts an attempt before it is made, so that many at once cannot slip through. Throws an ApiError past a limit.
  void admit(const std::string& address, const std::string& user);
  // Takes back the attempt, which succeeded.
  void forgive(const std::string& address, const std::string& user);

 private:
  struct Count {
    int attempts = 0;
    Time since = 0;
  };

  const Clock& clock_;
  std::mutex mutex_;
  std::map<std::string, Count> counts_;
};

}  // namespace penstock::server
