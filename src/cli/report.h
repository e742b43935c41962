#pragma once

#include <atomic>
#include <string>

#include "runtime/job.h"

// What is said of a run, on standard error.
namespace penstock::cli {

// A line that is drawn once a run has lasted a while, and wiped at its end.
class ProgressBar {
 public:
  void update(const Progress& progress, uint64_t rows_read);
  void update(const LiveStatus& status);
  // Wipes the line first. Any thread may call it.
  void tell_notice(const Diagnostic& notice);
  void wipe();

 private:
  void draw(const std::string& line);

  Duration start_ = monotonic_ticks();
  std::atomic<bool> drawn_ = false;
};

std::string to_the_second(Time time);
std::string describe_origin(const Origin& origin);

std::string describe_totals(const RunReport& report);
std::string describe_rejects(const RunReport& report);
// After a failure, also what was left undone.
std::string describe_files(const RunReport& report);
std::string describe_stages(const RunReport& report);

}  // namespace penstock::cli
