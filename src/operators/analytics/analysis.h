#pragma once

#include <memory>
#include <optional>
#include <span>

#include "operators/aggregates/accumulator.h"
#include "operators/state/key_table.h"

namespace penstock {

// An analytic call, and where its inputs are among the columns that cross the exchange.
struct BoundAnalysis {
  const Analytic::Call& call;
  size_t argument = 0;
  std::optional<size_t> fallback;
  std::optional<size_t> when;
  BoundCall aggregate;

  // Whether the row counts as history.
  bool qualifies(const Batch& batch, Row row) const { return !when || batch.columns[*when][row].is_true(); }
  // The last time at which a row of this time is within reach.
  Time reach(Time time) const { return time + call.duration - 1; }
};

// Computes one analytic call, and keeps its history for every partition.
class Analysis {
 public:
  virtual ~Analysis() = default;
  // Sets `out[row]`, perhaps to an error, for each selected row; `keys` has the partition of each. New bytes go in the
  // batch's arena.
  virtual void compute(const Batch& batch, std::span<const Key> keys, Value* out) = 0;
  // Frees the partitions that have nothing within reach of `now`.
  virtual void expire(Time now) = 0;
  virtual void save(Buffer& state) const = 0;
  virtual void restore(Unpacker& state) = 0;
};

std::unique_ptr<Analysis> make_analysis(const BoundAnalysis& bound);

}  // namespace penstock
