#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/time.h"

namespace penstock::server::preview {

// Makes `stop_requested` true in a worker, for good, unless it is destroyed in time. All that waits then gives up.
class Deadline {
 public:
  explicit Deadline(Duration patience);

  // Any thread may call it.
  void shorten_to(Duration patience);
  // The error, or if that only tells of being interrupted, one that tells why.
  Error explain(const Error& error) const;

 private:
  void watch(const std::stop_token& stop);

  Duration patience_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  Duration end_;
  std::jthread watcher_;
};

}  // namespace penstock::server::preview
