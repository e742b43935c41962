#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/row_splitter.h"
#include "formats/format.h"

namespace penstock {

// What the first lines of a CSV file say about the rest.
struct TableStart {
  Separator separator;
  std::vector<std::string> names;  // None if the file is empty.
  size_t size = 0;                 // The bytes before the first row.
  size_t title_lines = 0;          // Lines of text above the header.
};

// So much of a file, or all of it, is enough for `read_table_start` unless the header is longer.
inline constexpr size_t table_start_sample = size_t{64} << 10;

// Whether the first whole lines of a file that is still being written leave no real doubt about its start.
bool shows_table_start(std::string_view sample, const FormatOptions& options, const DecodeRequest& request);

// Finds the delimiter and the header in padded `sample`, past blank lines and a title.
TableStart read_table_start(std::string_view sample, const FormatOptions& options, const DecodeRequest& request,
                            const std::string& file_name);

}  // namespace penstock
