#include "formats/format.h"

#include <algorithm>

#include "formats/avro/avro.h"
#include "formats/csv/csv.h"
#include "formats/json/json.h"
#include "formats/parquet/parquet.h"
#include "formats/streams/compressed_output.h"
#include "formats/text/text.h"

namespace penstock {
namespace {

std::unique_ptr<OutputFormat> tsv_output(const FormatOptions& options) {
  FormatOptions tabbed = options;
  tabbed.delimiter = options.delimiter.value_or('\t');
  return csv_output(tabbed);
}

constexpr Format formats[] = {
    {"json", "json", true, open_json, nullptr, json_output},
    {"jsonl", "jsonl", true, open_json, nullptr, json_output},
    {"ndjson", "ndjson", true, open_json, nullptr, json_output},
    {"csv", "csv", true, open_csv, nullptr, csv_output},
    {"tsv", "tsv", true, open_csv, nullptr, tsv_output},
    {"text", "txt", true, open_text, nullptr, text_output},
    {"log", "log", true, open_text, nullptr, text_output},
    {"avro", "avro", false, open_avro, nullptr, avro_output},
    {"parquet", "parquet", false, nullptr, open_parquet, parquet_output},
};

}  // namespace

const Format* find_format(std::string_view name) {
  const auto* found = std::ranges::find_if(
      formats, [&](const Format& format) { return format.name == name || format.extension == name; });
  return found == std::end(formats) ? nullptr : found;
}

std::vector<std::string> format_names() {
  std::vector<std::string> names;
  for (const Format& format : formats) names.emplace_back(format.name);
  return names;
}

NameEnding::NameEnding(std::string_view path) : compression(compression_by_name(path)) {
  if (compression != Compression::none) size = extension_of(path).size() + 1;
  extension = extension_of(path.substr(0, path.size() - size));
  if (!extension.empty()) size += extension.size() + 1;
}

std::unique_ptr<OutputFormat> make_output(const Format& format, const FormatOptions& options) {
  const Compression compression = options.compression.value_or(Compression::none);
  if (!format.is_text || compression == Compression::none) return format.output(options);
  check_whole_file_compression(compression);
  return compressed_output(format.output(options), compression);
}

}  // namespace penstock
