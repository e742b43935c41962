#include "samples/samples.h"

#include <fmt/format.h>

#include <array>

#include "base/buffer.h"
#include "base/error.h"
#include "base/text.h"
#include "samples/generator.h"

namespace penstock {
namespace {

constexpr size_t chunk_size = size_t{256} << 10;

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

std::vector<std::string> sample_kinds() {
  std::vector<std::string> names;
  names.reserve(kinds.size());
  for (const Kind& kind : kinds) names.emplace_back(kind.name);
  return names;
}

std::string sample_extension(std::string_view kind) { return std::string(find_kind(kind).extension); }

void write_samples(std::string_view kind, const SampleOptions& options,
                   const std::function<void(std::string_view bytes)>& write) {
  if (!(options.fraud_share >= 0 && options.fraud_share <= 1)) {
    throw Error::authoring("The share of fraud must be from 0 to 1", {}, "For one call in five, write 0.2.");
  }
  const std::unique_ptr<samples::Generator> generator = find_kind(kind).make(options);
  Buffer chunk(generator->header());
  for (uint64_t row = 0; row < options.rows; ++row) {
    samples::Line line(chunk.room(samples::Line::max_size));
    generator->write(static_cast<int64_t>(row), line);
    chunk.commit((line << '\n').end());
    if (chunk.size() >= chunk_size) {
      write(chunk.view());
      chunk.clear();
    }
  }
  if (!chunk.empty()) write(chunk.view());
}

}  // namespace penstock
