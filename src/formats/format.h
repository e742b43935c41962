#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/decoding.h"
#include "formats/encoding.h"
#include "formats/streams/compression.h"

namespace penstock {

enum class JsonStyle : uint8_t { lines, array, pretty };

// Each format takes what concerns it.
struct FormatOptions {
  std::optional<char> delimiter;  // Reading: found from the first lines. Writing: the format's own.
  bool header = true;
  bool keep_empty_rows = false;
  JsonStyle json_style = JsonStyle::lines;  // Writing. Any style is read.
  // Of a whole text file, or of the blocks of a binary one that is written. None: as the name says, or the format's
  // own.
  std::optional<Compression> compression;
  std::string encoding;       // Reading text. Empty for UTF-8.
  std::string reader_schema;  // Reading Avro. Empty for each file's own.
};

struct Format {
  std::string_view name;
  std::string_view extension;
  bool is_text = true;
  // Each has one of these two. They are for one file, which messages call `file_name`, and the request outlives it.
  std::unique_ptr<FileDecoder> (*open)(const FormatOptions&, const DecodeRequest&, const std::string& file_name);
  std::unique_ptr<TableDecoder> (*open_table)(File&, uint64_t size, const DecodeRequest&, const std::string& file_name);
  std::unique_ptr<OutputFormat> (*output)(const FormatOptions&);
};

// By name or extension, in lower case. Null if there is none.
const Format* find_format(std::string_view name);
std::vector<std::string> format_names();

// What the end of a file's name says, as in `calls.csv.gz`.
struct NameEnding {
  explicit NameEnding(std::string_view path);

  std::string extension;  // That of the format, in lower case.
  Compression compression;
  size_t size = 0;  // Of both, with their dots.
};

// The format's output, compressed as the options say. Throws an authoring Error if it cannot be.
std::unique_ptr<OutputFormat> make_output(const Format& format, const FormatOptions& options);

}  // namespace penstock
