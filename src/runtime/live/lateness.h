#pragma once

#include <functional>
#include <memory>

#include "operators/operator.h"
#include "runtime/live/timeline.h"

// The steps that judge whether live rows are on time, and act on that.
namespace penstock {

// `partition` is that of the batch that it is pushed.
std::unique_ptr<Transform> make_watermark_step(const Watermark& node, Timeline& timeline, const PartitionId& partition,
                                               const Clock& clock, const Limits& limits);

std::unique_ptr<Transform> make_admit_step(const Admit& node, std::function<void(uint64_t)> count_dropped);

}  // namespace penstock
