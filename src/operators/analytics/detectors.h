#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "plan/nodes.h"

// The statistics of anomaly detection. `history` is the values learned from, oldest first.
namespace penstock {

struct Finding {
  bool is_anomaly = false;
  double score = 0;
};

// The score is a p-value: the mass beyond `value` of a Gaussian kernel density estimate of the history, whose bandwidth
// follows the history's spread. `scratch` is only for reusing memory.
Finding detect_spike_or_dip(const Analytic::Call& call, std::span<const double> history, double value,
                            std::vector<double>& scratch);

// Two exchangeability martingales, which bet that each value will rank high among the history, and low. While values
// are exchangeable their ranks are uniform and no bet gains on average; after a lasting change one of the two grows
// exponentially. A bet's gain is bounded, so a lone outlier is no change.
class ChangeDetector {
 public:
  // The score is the larger martingale.
  Finding judge(const Analytic::Call& call, std::span<const double> history, double value);
  // After an anomaly: starts afresh, and returns how many of the latest values show the new level.
  uint64_t restart();

 private:
  // Starts again from 1 whenever it falls below, so that a long calm does not delay an alarm.
  struct Martingale {
    double wealth = 1;
    uint64_t run = 0;  // Values since it last started.
  };

  static void bet(Martingale& martingale, std::span<const double> history, size_t fewest, double value,
                  double direction);
  const Martingale& leader() const { return rise_.wealth >= fall_.wealth ? rise_ : fall_; }

  Martingale rise_;
  Martingale fall_;
};

}  // namespace penstock
