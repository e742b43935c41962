#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "data/value.h"
#include "formats/csv/regular_rows.h"

namespace penstock {

struct Separator {
  char delimiter = ',';
  bool spaced = false;  // A space follows the delimiter, and is no part of the next cell.
};

// Finds the cells of one CSV row after another. A quote within a cell, as in `15" screen`, is an ordinary character.
// A quoted cell that does not end properly spoils its row up to the end of the line that it starts on, and no further.
class RowSplitter {
 public:
  enum class Outcome : uint8_t { good, bad_quote, open_quote };

  explicit RowSplitter(Separator separator) : separator_(separator), bounds_(initial_room + 1 + cell_ends_slack) {
    bounds_[0] = UINT32_MAX;  // So that the first cell, like the others, starts one past the bound before it.
  }

  void set_separator(Separator separator) { separator_ = separator; }

  // Splits the row that padded `text` starts with.
  Outcome split(std::string_view text) {
    text_ = text.data();
    const RegularRow regular =
        split_regular_(text, separator_.delimiter, &bounds_[1], bounds_.size() - 1 - cell_ends_slack);
    count_ = regular.cell_count;
    const Outcome outcome = count_ > 0 ? Outcome::good : split_irregular(text);
    const size_t end = regular.cell_count > 0 ? regular.end : bounds_[count_];
    consumed_ = std::min(end + 1, text.size());
    bounds_[count_] = static_cast<uint32_t>(end > 0 && text[end - 1] == '\r' ? end - 1 : end);
    return outcome;
  }

  // The row without its line end, and its length with it.
  std::string_view row() const { return {text_, bounds_[count_]}; }
  size_t consumed() const { return consumed_; }
  size_t cell_count() const { return count_; }
  bool all_cells_empty() const {
    return bounds_[count_] + 1 == count_ || (separator_.spaced && all_spaced_cells_empty());
  }

  // As it stands in the row.
  std::string_view raw_cell(size_t index) const {
    return {text_ + static_cast<uint32_t>(bounds_[index] + 1), text_ + bounds_[index + 1]};
  }
  // NULL if empty, else a cell without its quotes.
  Value cell(size_t index, Arena& arena) const { return value_of(raw_cell(index), arena); }
  void all_cells(Value* out, Arena& arena) const {
    const char* start = text_;
    for (const uint32_t end : std::span(bounds_).subspan(1, count_)) {
      *out++ = value_of({start, text_ + end}, arena);
      start = text_ + end + 1;
    }
  }

 private:
  static constexpr size_t initial_room = 64;

  Value value_of(std::string_view raw, Arena& arena) const {
    if (raw.empty()) return {};
    if (static_cast<unsigned char>(raw.front()) > '"') return Value::of_bytes(Type::cell, raw);
    if (separator_.spaced && raw.front() == ' ') raw.remove_prefix(1);
    if (raw.empty()) return {};
    return Value::of_bytes(Type::cell, raw.front() == '"' ? unquote(raw, arena) : raw);
  }

  Outcome split_irregular(std::string_view text);
  bool all_spaced_cells_empty() const;
  void add_cell(size_t end);
  static std::string_view unquote(std::string_view raw, Arena& arena);

  Separator separator_;
  SplitRegularRow split_regular_ = regular_row_splitter(false);  // Until the first row that it cannot split.
  const char* text_ = nullptr;
  std::vector<uint32_t> bounds_;
  size_t count_ = 0;
  size_t consumed_ = 0;
};

}  // namespace penstock
