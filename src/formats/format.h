#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/decoding.h"
#include "formats/encoding.h"

namespace penstock {

enum class JsonStyle : uint8_t { lines, array, pretty };

// Each format takes what concerns it.
struct FormatOptions {
  std::optional<char> delimiter;  // Reading: found from the first lines. Writing: the format's own.
  bool header = true;
  bool keep_empty_rows = false;
  JsonStyle json_style = JsonStyle::lines;  // Writing. Any style is read.
};

struct Format {
  std::string_view name;  // Also the extension of its files.
  // For one file, which messages call `file_name`. The request outlives it.
  std::unique_ptr<FileDecoder> (*open)(const FormatOptions&, const DecodeRequest&, const std::string& file_name);
  std::unique_ptr<OutputFormat> (*output)(const FormatOptions&);
};

// By name or extension, in lower case. Null if there is none.
const Format* find_format(std::string_view name);
std::vector<std::string> format_names();

}  // namespace penstock
