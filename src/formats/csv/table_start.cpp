#include "formats/csv/table_start.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "data/json_text.h"
#include "formats/csv/row_splitter.h"

namespace penstock {
namespace {

constexpr size_t lines_judged = 30;
constexpr size_t max_title_lines = 8;

struct Line {
  std::vector<std::string> cells;
  size_t filled = 0;
  size_t start = 0;
  size_t end = 0;
  bool has_quotes = false;
  bool well_quoted = true;
  bool spaced = true;  // A space follows each delimiter that anything follows.
};

// The first lines that hold anything.
std::vector<Line> first_lines(std::string_view sample, Separator separator) {
  std::vector<Line> lines;
  RowSplitter splitter(separator);
  Arena arena;
  for (size_t at = 0; at < sample.size() && lines.size() < lines_judged; at += splitter.consumed()) {
    if (at > table_start_sample / 2 && !lines.empty()) break;
    Line line{.start = at, .well_quoted = splitter.split(sample.substr(at)) == RowSplitter::Outcome::good};
    line.end = at + splitter.consumed();
    for (size_t i = 0; i < splitter.cell_count(); ++i) {
      line.cells.emplace_back(trim(line.well_quoted ? splitter.cell(i, arena).bytes() : splitter.raw_cell(i)));
      line.spaced &= i == 0 || splitter.raw_cell(i).find_first_not_of(' ') != 0;
      line.has_quotes |= splitter.raw_cell(i).starts_with('"');
      line.filled += line.cells.back().empty() ? 0 : 1;
    }
    if (line.filled > 0) lines.push_back(std::move(line));
  }
  return lines;
}

bool is_requested(std::string_view name, const DecodeRequest& request) {
  return std::ranges::any_of(request.fields, [&](const auto& field) { return same_name(field.request.name, name); });
}

bool is_value(const std::string& cell) { return !as_spelled(Value::text(Buffer(cell).view())).is_textual(); }

// Lines such as headings over groups of columns, which have gaps and name no field in use, above one that names them
// all.
size_t count_heading_lines(const std::vector<Line>& lines, const DecodeRequest& request) {
  const auto in_use = [&](const std::string& cell) { return is_requested(cell, request); };
  for (size_t i = 0; i < std::min(lines.size(), max_title_lines); ++i) {
    const Line& line = lines[i];
    if (std::ranges::any_of(line.cells, in_use)) {
      return std::cmp_equal(std::ranges::count_if(line.cells, in_use), request.fields.size()) ? i : 0;
    }
    if (line.filled == line.cells.size()) break;
  }
  return 0;
}

// A title is a lone first cell that names no field in use, above a line of several names and rows as wide as that.
size_t count_title_lines(const std::vector<Line>& lines, const DecodeRequest& request) {
  const auto header = std::ranges::find_if(lines, [&](const Line& line) {
    return line.filled > 1 || line.cells[0].empty() || is_requested(line.cells[0], request);
  });
  const auto count = static_cast<size_t>(header - lines.begin());
  if (count > max_title_lines || count + 1 >= lines.size() || header->filled < 2) return 0;
  const auto as_wide = [&](const Line& line) { return line.cells.size() == header->cells.size(); };
  const bool table_follows = 2 * std::count_if(header + 1, lines.end(), as_wide) > lines.end() - header - 1;
  return table_follows && std::ranges::none_of(header->cells, is_value) ? count : 0;
}

struct Reading {
  Separator separator;
  std::vector<Line> lines;
  size_t title_lines = 0;
  size_t skipped = 0;  // The bytes before the lines.
  bool is_guessed = false;

  // The best reading has several columns, then the most rows as wide as its header, then the most columns.
  auto merit() const {
    const size_t width = lines.empty() || !lines[title_lines].well_quoted ? 0 : lines[title_lines].cells.size();
    const auto fits = [&](const Line& line) { return line.well_quoted && line.cells.size() == width; };
    return std::tuple(width > 1, std::ranges::count_if(lines, fits), width);
  }

  // Whether the title could as well be the header of one column, whose cells hold the delimiter.
  bool could_be_one_column(const DecodeRequest& request) const {
    if (title_lines == 0 || separator.delimiter == '\t') return false;
    const Line& title = lines[title_lines - 1];
    const Line& header = lines[title_lines];
    const bool is_set_apart = title.cells.size() > 1 || title.end < header.start;
    const auto in_use = [&](const std::string& cell) { return is_requested(cell, request); };
    // Unlike the header, it has a number or a time; or it is quoted as a table's row is.
    const auto is_row = [](const Line& line) {
      return line.filled > 1 && (line.has_quotes || std::ranges::any_of(line.cells, is_value));
    };
    const std::span<const Line> rows = std::span(lines).subspan(title_lines + 1);
    return !is_set_apart && std::ranges::none_of(header.cells, in_use) &&
           2 * std::ranges::count_if(rows, is_row) <= std::ssize(rows);
  }
};

Reading best_reading(std::string_view sample, const FormatOptions& options, const DecodeRequest& request) {
  size_t skipped = skip_byte_order_mark(sample);
  std::string delimiters = ",;\t|";
  // Excel's way to name the delimiter.
  if (const std::string_view line = sample.substr(skipped, sample.find('\n', skipped) - skipped);
      line.starts_with("sep=") && line.size() > 4 && trim(line.substr(5)).empty()) {
    delimiters = line[4];
    skipped += line.size();
  }
  if (options.delimiter) delimiters = *options.delimiter;

  std::optional<Reading> best;
  for (const char delimiter : delimiters) {
    Reading reading{{delimiter, true}, first_lines(sample.substr(skipped), {delimiter, true})};
    const auto parts_cells = [](const Line& line) { return line.filled > 1; };
    if (!std::ranges::all_of(reading.lines, &Line::spaced) || std::ranges::count_if(reading.lines, parts_cells) < 2) {
      reading = {{delimiter}, first_lines(sample.substr(skipped), {delimiter})};
    }
    if (options.header) {
      reading.title_lines =
          std::max(count_title_lines(reading.lines, request), count_heading_lines(reading.lines, request));
    }
    if (!best || (std::get<0>(reading.merit()) && reading.merit() > best->merit())) best = std::move(reading);
  }
  best->skipped = skipped;
  best->is_guessed = delimiters.size() > 1;
  return std::move(*best);
}

}  // namespace

bool shows_table_start(std::string_view sample, const FormatOptions& options, const DecodeRequest& request) {
  if (sample.size() >= table_start_sample) return true;
  const Reading best = best_reading(sample, options, request);
  if (best.lines.empty()) return false;
  if (best.lines.size() > max_title_lines + 1) return true;
  if (best.is_guessed && best.could_be_one_column(request)) return false;
  const Line& first = best.lines[best.title_lines];
  if (!first.well_quoted || !options.header) return first.well_quoted;
  const auto fits = [&](const Line& line) { return line.well_quoted && line.cells.size() == first.cells.size(); };
  const auto in_use = [&](const std::string& cell) { return is_requested(cell, request); };
  const bool is_one_column = !first.cells[0].contains(' ') && sample.find_first_of(",;\t|") == std::string_view::npos;
  const bool is_no_title = first.filled > 1 || std::ranges::any_of(first.cells, in_use) || is_one_column;
  return is_no_title && std::ranges::any_of(std::span(best.lines).subspan(best.title_lines + 1), fits);
}

TableStart read_table_start(std::string_view sample, const FormatOptions& options, const DecodeRequest& request,
                            const std::string& file_name) {
  Reading best = best_reading(sample, options, request);
  if (best.lines.empty()) return {.size = sample.size()};
  if (best.is_guessed && best.could_be_one_column(request)) {
    throw Error::failure(
        fmt::format("Cannot tell whether {} starts with a title, or is one column whose cells hold '{}'", file_name,
                    best.separator.delimiter),
        fmt::format("Set its delimiter: to '{}' if that is a title, or to tab to read each line as one cell.",
                    best.separator.delimiter));
  }

  Line& first = best.lines[best.title_lines];
  if (!options.header) std::ranges::fill(first.cells, "");
  for (size_t i = 0; i < first.cells.size(); ++i) {
    std::string& name = first.cells[i];
    if (name.empty()) name = fmt::format("column{}", i + 1);
    if (name.contains('\r') && !name.contains('\n')) {
      throw Error::failure(fmt::format("The lines of {} end in a lone carriage return", file_name),
                           "Save it with Unix or Windows line ends.");
    }
    if (!is_valid_utf8(name))
      throw Error::failure(fmt::format("Cannot read the header of {}: {}", file_name, not_utf8));
  }
  if (options.header && !first.well_quoted) {
    throw Error::failure(fmt::format("The header of {} has a quote that is not closed, or text after one", file_name));
  }
  return {best.separator, std::move(first.cells), best.skipped + (options.header ? first.end : 0), best.title_lines};
}

}  // namespace penstock
