#include "formats/csv/row_splitter.h"

#include <algorithm>
#include <bit>

#include "data/byte_scan.h"

namespace penstock {
namespace {

// Just past the quote that closes the cell which opens at `start`; npos if none does.
size_t quoted_end(std::string_view text, size_t start) {
  for (size_t quote = text.find('"', start + 1); quote != std::string_view::npos; quote = text.find('"', quote + 2)) {
    if (!text.substr(quote + 1).starts_with('"')) return quote + 1;
  }
  return std::string_view::npos;
}

size_t find_either(std::string_view text, size_t from, char first, char second) {
  for (; from < text.size(); from += ByteBlock::size) {
    if (const uint32_t found = ByteBlock(&text[from]).any_of(first, second)) {
      return std::min(from + static_cast<size_t>(std::countr_zero(found)), text.size());
    }
  }
  return text.size();
}

}  // namespace

bool RowSplitter::all_spaced_cells_empty() const {
  return std::ranges::all_of(row(), [&](char c) { return c == ' ' || c == separator_.delimiter; });
}

void RowSplitter::add_cell(size_t end) {
  if (++count_ + cell_ends_slack >= bounds_.size()) bounds_.resize(2 * bounds_.size());
  bounds_[count_] = static_cast<uint32_t>(end);
}

RowSplitter::Outcome RowSplitter::split_irregular(std::string_view text) {
  split_regular_ = regular_row_splitter(true);
  for (size_t start = 0;;) {
    if (separator_.spaced && text.substr(start).starts_with(' ')) ++start;
    const bool quoted = text.substr(start).starts_with('"');
    const size_t content_end = quoted ? quoted_end(text, start) : start;
    const size_t end = find_either(text, content_end, separator_.delimiter, '\n');
    const bool ends_row = end == text.size() || text[end] == '\n';
    const bool open = content_end == std::string_view::npos;
    if (open || (quoted && end != content_end && !(ends_row && text.substr(content_end, end - content_end) == "\r"))) {
      add_cell(std::min(text.find('\n', start), text.size()));
      return open ? Outcome::open_quote : Outcome::bad_quote;
    }
    add_cell(end);
    if (ends_row) return Outcome::good;
    start = end + 1;
  }
}

std::string_view RowSplitter::unquote(std::string_view raw, Arena& arena) {
  std::string_view rest = raw.substr(1, raw.size() - 2);
  size_t quote = find_either(rest, 0, '"', '"');
  if (quote == rest.size()) return rest;
  char* const start = arena.allocate(rest.size());
  char* out = start;
  for (; quote < rest.size(); quote = find_either(rest, 0, '"', '"')) {
    out = copy_padded(out, rest.substr(0, quote + 1));
    rest.remove_prefix(quote + 2);
  }
  return {start, copy_padded(out, rest)};
}

}  // namespace penstock
