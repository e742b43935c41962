#include "samples/samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <thread>

#include "base/buffer.h"
#include "base/error.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "samples/generator.h"

namespace penstock {
namespace {

constexpr size_t chunk_size = size_t{256} << 10;
constexpr Duration shortest_pause = 2 * one_millisecond;  // Rows that are due sooner go together.

struct Kind {
  std::string_view name;
  std::string_view extension;
  std::unique_ptr<samples::Generator> (*make)(const SampleOptions&);
};

constexpr std::array kinds = {
    Kind{"calls", "jsonl", samples::make_calls},   Kind{"tolls", "jsonl", samples::make_tolls},
    Kind{"taxi", "csv", samples::make_taxi},       Kind{"products", "csv", samples::make_products},
    Kind{"syslog", "jsonl", samples::make_syslog},
};

const Kind& find_kind(std::string_view name) {
  for (const Kind& kind : kinds) {
    if (kind.name == name) return kind;
  }
  throw Error::authoring(fmt::format("There is no kind of sample called '{}'", name), {},
                         suggest(name, sample_kinds()));
}

}  // namespace

void SampleOptions::end_after(Duration duration) {
  // A whole number must not be rounded up for an error in its last bit.
  rows = std::min(rows, static_cast<uint64_t>(std::ceil(static_cast<double>(duration) / one_second * rate - 1e-6)));
}

std::vector<std::string> sample_kinds() {
  std::vector<std::string> names;
  names.reserve(kinds.size());
  for (const Kind& kind : kinds) names.emplace_back(kind.name);
  return names;
}

std::string sample_extension(std::string_view kind) { return std::string(find_kind(kind).extension); }

SampleStream::SampleStream(std::string_view kind, const SampleOptions& options)
    : options_(options), generator_(find_kind(kind).make(options)) {}

SampleStream::~SampleStream() = default;

std::string_view SampleStream::header() const { return generator_->header(); }

void SampleStream::add_row(Buffer& lines) {
  samples::Line line(lines.room(samples::Line::max_size));
  generator_->write_row(static_cast<int64_t>(made_++), line);
  lines.commit((line << '\n').end());
}

std::optional<Time> SampleStream::wait_until(Time time) {
  while (!stop_requested()) {
    const Time now = system_clock().now();
    if (now >= time) return now;
    std::this_thread::sleep_for(std::chrono::nanoseconds(std::min(time - now, 50 * one_millisecond) * 100));
  }
  return std::nullopt;
}

bool SampleStream::next(Buffer& lines) {
  lines.clear();
  if (options_.rate == 0) {
    while (made_ < options_.rows && lines.size() < chunk_size) add_row(lines);
    return !lines.empty();
  }
  if (made_ == 0 && options_.rows > 0) add_row(early_row_);
  if (early_row_.empty()) return false;
  const std::optional<Time> now = wait_until(std::max(generator_->due(), last_release_ + shortest_pause));
  if (!now) return false;
  while (!early_row_.empty() && generator_->due() <= *now && lines.size() < chunk_size) {
    lines.append(early_row_.view());
    early_row_.clear();
    if (made_ < options_.rows) add_row(early_row_);
  }
  if (lines.size() < chunk_size) last_release_ = *now;
  return true;
}

}  // namespace penstock
