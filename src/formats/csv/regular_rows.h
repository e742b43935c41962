#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Vector code for CSV in which every quote is where RFC 4180 puts it, with instructions chosen at run time. It takes
// padded text that starts a row.
namespace penstock {

struct RegularRow {
  size_t cell_count = 0;  // 0 if a quote is out of place or not closed, or there are more cells than room.
  size_t end = 0;         // Of the last cell.
};

// Stores where each cell of the first row ends: at a delimiter, the line feed, or the text's end. It may write up to
// `cell_ends_slack` entries beyond `room`.
using SplitRegularRow = RegularRow (*)(std::string_view text, char delimiter, uint32_t* ends, size_t room);
inline constexpr size_t cell_ends_slack = 72;

// Without `quotes` it is faster, and takes any quote for out of place.
SplitRegularRow regular_row_splitter(bool quotes);

// Of text that ends a line: the length of the rows before the first that is irregular or unfinished.
size_t regular_rows_size(std::string_view text, char delimiter);

}  // namespace penstock
