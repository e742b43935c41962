#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

// Made-up events to try flows on. The same options give the same bytes on every machine.
namespace penstock {

struct SampleOptions {
  uint64_t rows = 1000;
  uint64_t seed = 1;
  double fraud_share = 0.2;                    // Of calls, those made with a copy of a SIM card that has just called.
  Time start = unix_epoch + 20'454 * one_day;  // 2026-01-01
};

std::vector<std::string> sample_kinds();

// These two throw an authoring Error for an unknown kind.
// "jsonl" or "csv".
std::string sample_extension(std::string_view kind);
// Each call of `write` gets whole lines.
void write_samples(std::string_view kind, const SampleOptions& options,
                   const std::function<void(std::string_view bytes)>& write);

}  // namespace penstock
