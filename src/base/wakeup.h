#pragma once

#include <span>

#include "base/time.h"

namespace penstock {

// A descriptor that any thread can make readable, to end another's wait.
class Wakeup {
 public:
  Wakeup();
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  ~Wakeup();

  int descriptor() const { return descriptor_; }
  void signal() const;
  void clear() const;

 private:
  int descriptor_;
};

// Returns once one of them is readable, the time is up, or a signal comes.
void wait_for_readable(std::span<const int> descriptors, Duration most);

}  // namespace penstock
