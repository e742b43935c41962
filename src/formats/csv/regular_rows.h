#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

// Vector code for CSV in which every quote is where RFC 4180 puts it, with instructions chosen at run time. Both take
// padded text that starts a row.
namespace penstock {

// How many entries `split_regular_row` may write beyond those that it was given room for.
inline constexpr size_t cell_ends_slack = 72;

// Stores where each cell of the first row ends: at a delimiter, the line feed, or the text's end. Returns their
// count; 0 if a quote is out of place or not closed, or there are more than `room`.
size_t split_regular_row(std::string_view text, char delimiter, uint32_t* ends, size_t room);

// The length of the whole lines before the first row that is irregular or unfinished.
size_t regular_rows_size(std::string_view text, char delimiter);

}  // namespace penstock
