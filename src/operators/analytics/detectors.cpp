#include "operators/analytics/detectors.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace penstock {
namespace {

// Nothing is judged against fewer values than this, unless the history is never to be longer.
constexpr uint64_t warm_up = 8;

bool is_warm(const Analytic::Call& call, std::span<const double> history) {
  return !history.empty() && history.size() >= std::min(warm_up, call.count);
}

// The share of normal values that may be flagged.
double false_alarm_rate(const Analytic::Call& call) { return std::max(1 - call.confidence / 100, 1e-6); }

double quantile(std::vector<double>& values, double fraction) {
  const auto nth = values.begin() + std::lround(fraction * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

// Silverman's rule. The quartiles keep an earlier spike from widening the kernels and hiding the next.
double bandwidth(std::span<const double> history, std::vector<double>& scratch) {
  const auto count = static_cast<double>(history.size());
  double shift = 0;
  for (const double value : history) shift += (value - history.front()) / count;
  double squares = 0;
  for (const double value : history) squares += std::pow(value - history.front() - shift, 2);
  const double deviation = std::sqrt(squares / std::max(count - 1, 1.0));

  scratch.assign(history.begin(), history.end());
  const double robust = (quantile(scratch, 0.75) - quantile(scratch, 0.25)) / 1.34;
  return 1.06 * (robust > 0 ? std::min(robust, deviation) : deviation) * std::pow(count, -0.2);
}

// An equal value counts as half.
double count_below(std::span<const double> history, double value) {
  int64_t halves = 0;
  for (const double past : history) halves += int{past < value} + int{past <= value};
  return static_cast<double>(halves) / 2;
}

}  // namespace

Finding detect_spike_or_dip(const Analytic::Call& call, std::span<const double> history, double value,
                            std::vector<double>& scratch) {
  if (!is_warm(call, history)) return {false, 1};
  const auto count = static_cast<double>(history.size());
  const double width = bandwidth(history, scratch) * std::numbers::sqrt2;
  double below = 0;
  double above = 0;
  if (std::isnormal(width)) {
    for (const double past : history) {
      // The smaller tail is computed, since it would be lost in rounding as the other's complement.
      const double tail = std::erfc(std::abs(value - past) / width) / 2;
      below += past < value ? 1 - tail : tail;
      above += past < value ? tail : 1 - tail;
    }
  } else {
    below = static_cast<double>(std::ranges::count_if(history, [&](double past) { return past <= value; }));
    above = static_cast<double>(std::ranges::count_if(history, [&](double past) { return past >= value; }));
  }
  const double beyond = call.spikes && call.dips ? 2 * std::min(below, above) : (call.spikes ? above : below);
  const double p_value = std::min(beyond / count, 1.0);
  return {p_value < false_alarm_rate(call), p_value};
}

Finding ChangeDetector::judge(const Analytic::Call& call, std::span<const double> history, double value) {
  if (!is_warm(call, history)) return {false, 1};
  bet(rise_, history, call.count / 2, value, 1);
  bet(fall_, history, call.count / 2, value, -1);
  // By Ville's inequality a fair bet reaches c with a chance of at most 1/c, and one may start at every value. This
  // makes the rate of false alarms apply to a whole history's length of values.
  const double threshold = static_cast<double>(call.count) / false_alarm_rate(call);
  return {leader().wealth >= threshold, leader().wealth};
}

uint64_t ChangeDetector::restart() {
  // A run may have begun by chance before the change did.
  const uint64_t recent = (leader().run + 1) / 2;
  *this = {};
  return recent;
}

void ChangeDetector::bet(Martingale& martingale, std::span<const double> history, size_t fewest, double value,
                         double direction) {
  // The values under suspicion are left out, or they would soon make their own level look normal. Enough others must
  // remain that ranks among them are still close to uniform.
  const size_t unsuspected = history.size() - std::min(martingale.run, history.size());
  const std::span<const double> before = history.first(std::min(std::max(unsuspected, fewest), history.size()));
  const double rank = (count_below(before, value) + 0.5) / static_cast<double>(before.size() + 1);
  const double oddness = 0.5 + direction * (rank - 0.5);
  martingale.wealth *= 0.1 + 0.9 * 3 * oddness * oddness;  // Averages 1 over uniform ranks.
  ++martingale.run;
  if (martingale.wealth <= 1) martingale = {};
}

}  // namespace penstock
