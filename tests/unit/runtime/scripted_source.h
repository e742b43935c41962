#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/source.h"

namespace penstock {

// What a broker would hold: JSON records by partition, and how many of each its consumer has acknowledged.
struct Script {
  std::vector<std::vector<std::string>> partitions;
  std::vector<uint64_t> acknowledged;
};

// A live source that reads a few records at a time, can read them again unless they were acknowledged, and ends with
// the script.
std::unique_ptr<Source> make_scripted_source(Script& script);

}  // namespace penstock
