#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "runtime/source.h"
#include "server/preview/sample.h"

namespace penstock::server::preview {

// For each file or partition, the offset that follows the last one seen.
using Cursor = std::map<std::string, int64_t>;

// How to take a sample from a source. That is never saved or committed, so nothing outside learns of it.
struct Sampling {
  FileSystem& files;
  Limits limits;
  SampleRange range;
  Duration listening_time = 0;  // Set for a source that is sent messages, and has none stored.
  // For files, whose records have no time of arrival: removes those that lie outside the range.
  std::function<void(std::vector<SampledRecord>&)> keep_in_range;
  // If set, only what follows it is taken, and it is moved on.
  Cursor* cursor = nullptr;
};

// Bounded in time and bytes. Throws if the source cannot be read.
Sample take_sample(std::unique_ptr<Source> source, const Sampling& how, const SampleStore& store);

}  // namespace penstock::server::preview
