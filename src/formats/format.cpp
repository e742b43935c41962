#include "formats/format.h"

#include <algorithm>

#include "formats/csv/csv.h"
#include "formats/json/json.h"

namespace penstock {
namespace {

std::unique_ptr<OutputFormat> tsv_output(const FormatOptions& options) {
  FormatOptions tabbed = options;
  tabbed.delimiter = options.delimiter.value_or('\t');
  return csv_output(tabbed);
}

constexpr Format formats[] = {
    {"json", open_json, json_output}, {"jsonl", open_json, json_output}, {"ndjson", open_json, json_output},
    {"csv", open_csv, csv_output},    {"tsv", open_csv, tsv_output},
};

}  // namespace

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find(formats, name, &Format::name);
  return found == std::end(formats) ? nullptr : found;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format& format : formats) names.emplace_back(format.name);
  return names;
}

}  // namespace penstock
