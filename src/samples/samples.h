#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/time.h"

// Made-up events to try flows on. The same options give the same bytes on every machine.
namespace penstock {

namespace samples {
class Generator;
}

struct SampleOptions {
  static constexpr uint64_t endless = UINT64_MAX;
  static constexpr double lowest_rate = 1.0 / 3600;
  static constexpr double highest_rate = 5e6;

  uint64_t rows = 1000;
  uint64_t seed = 1;
  double fraud_share = 0.2;                    // Of calls, those made with a copy of a SIM card that has just called.
  Time start = unix_epoch + 20'454 * one_day;  // 2026-01-01
  double rate = 0;  // Rows a second, each made when the clock reaches its time. With 0, all are made at once.

  // Lowers `rows` to those that the rate gives in this time.
  void end_after(Duration duration);
};

std::vector<std::string> sample_kinds();

// "jsonl" or "csv". Throws an authoring Error for an unknown kind.
std::string sample_extension(std::string_view kind);

class SampleStream {
 public:
  SampleStream(std::string_view kind, const SampleOptions& options);
  SampleStream(const SampleStream&) = delete;
  SampleStream& operator=(const SampleStream&) = delete;
  ~SampleStream();

  // With its line end; empty for JSON.
  std::string_view header() const;
  // Replaces `lines` with the next whole ones; false after the last. With a rate it waits until some are due, and a
  // request to stop ends it.
  bool next(Buffer& lines);

 private:
  void add_row(Buffer& lines);
  // Returns the time, unless it was asked to stop.
  static std::optional<Time> wait_until(Time time);

  SampleOptions options_;
  std::unique_ptr<samples::Generator> generator_;
  uint64_t made_ = 0;
  Buffer early_row_;  // Made, but not yet due.
  Time last_release_ = 0;
};

}  // namespace penstock
