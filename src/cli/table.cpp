#include "cli/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>
#include <vector>

#include "base/units.h"
#include "cli/terminal.h"
#include "data/convert.h"
#include "data/json_text.h"

namespace penstock::cli {
namespace {

constexpr size_t max_rows = 1000;
constexpr size_t max_columns = 200;
constexpr size_t max_cell_bytes = 500;
constexpr size_t crowded_cell_width = 48;  // Of a table that is too wide for the terminal.
constexpr std::string_view gap = "  ";

struct Cell {
  std::string text;
  bool is_text = false;  // Neither a number nor NULL.
};

struct TableRow {
  HeaderPtr header;
  std::vector<Cell> cells;
};

Cell make_cell(Value value, Arena& arena) {
  if (value.is_null()) return {"NULL"};
  const std::string_view whole = display_text(value, arena);
  std::string text = printable(whole.substr(0, max_cell_bytes));
  if (whole.size() > max_cell_bytes) text += "…";
  if (value.type() == Type::time && text.ends_with(".0000000Z")) text.replace(text.size() - 9, 9, "Z");
  const Type type = value.type() == Type::text ? Type::text : as_spelled(value).type();
  return {std::move(text), type != Type::integer && type != Type::real};
}

class TableParcel final : public Parcel {
 public:
  TableParcel(const RowShape& shape, const std::atomic<bool>& table_full)
      : assembler_(shape), table_full_(table_full) {}

  size_t size() const override { return rows.size() * sizeof(TableRow) + count; }
  void add(const Batch& batch, Output& /*rejects*/) override {
    count += batch.rows.size();
    for (const Row row : batch.rows) {
      if (table_full_ || rows.size() == max_rows) return;
      const std::span<const Value> values = assembler_.assemble(batch, row);
      TableRow& shown = rows.emplace_back(assembler_.header());
      for (const Value value : values.first(std::min(values.size(), max_columns + 1))) {
        shown.cells.push_back(make_cell(value, *batch.arena));
      }
    }
  }

  std::vector<TableRow> rows;
  uint64_t count = 0;

 private:
  RowAssembler assembler_;
  const std::atomic<bool>& table_full_;
};

struct TableColumn {
  std::string name;
  std::vector<std::string> cells;
  bool is_text = false;
  size_t width = 0;

  void measure() {
    width = display_width(name);
    for (const std::string& cell : cells) width = std::max(width, display_width(cell));
  }
  std::string padded(const std::string& text) const {
    const std::string shown = shortened(text, width);
    const std::string spaces(width - display_width(shown), ' ');
    return is_text ? shown + spaces : spaces + shown;
  }
};

class TableSink final : public Sink {
 public:
  TableSink(size_t width, std::function<void(std::string_view)> show) : width_(width), show_(std::move(show)) {}

  void open(const Write& write, Surroundings& /*surroundings*/) override { shape_ = write.shape; }
  std::unique_ptr<Parcel> make_parcel() const override { return std::make_unique<TableParcel>(shape_, full_); }

  void accept(Parcel& parcel, bool /*may_commit*/) override {
    auto& given = static_cast<TableParcel&>(parcel);
    for (TableRow& row : given.rows) {
      if (rows_shown_ < max_rows) add_row(row);
    }
    given.rows.clear();
    rows_in_all_ += std::exchange(given.count, 0);
    full_ = rows_shown_ == max_rows;
  }

  void prepare(const HeaderPtr& header) override {
    if (rows_shown_ > 0 || !header) return;
    for (const std::string& name : header->names()) find_column(name, 0);
  }

  void commit() override { show_(render()); }

 private:
  // Null if the table has no room for it.
  TableColumn* find_column(const std::string& name, size_t repeat) {
    if (const auto found = by_name_.find({name, repeat}); found != by_name_.end()) return &columns_[found->second];
    has_hidden_columns_ |= columns_.size() == max_columns;
    if (has_hidden_columns_) return nullptr;
    by_name_[{name, repeat}] = columns_.size();
    return &columns_.emplace_back(printable(name));
  }

  void add_row(TableRow& row) {
    std::map<std::string_view, size_t> repeats;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const std::string& name = row.header->names()[i];
      TableColumn* column = find_column(name, repeats[name]++);
      if (column == nullptr) continue;
      column->cells.resize(rows_shown_);
      column->cells.push_back(std::move(row.cells[i].text));
      column->is_text |= row.cells[i].is_text;
    }
    ++rows_shown_;
  }

  // Columns that do not fit side by side go in blocks, one under another, with the rows numbered.
  std::string render() {
    size_t needed = 0;
    for (TableColumn& column : columns_) {
      column.cells.resize(rows_shown_);
      column.measure();
      needed += column.width + gap.size();
    }
    std::vector<std::vector<const TableColumn*>> blocks(1);
    TableColumn numbers{"#"};
    const bool crowded = needed > width_ + gap.size();
    for (size_t row = 1; row <= rows_shown_; ++row) numbers.cells.push_back(std::to_string(row));
    numbers.measure();
    size_t used = numbers.width;
    for (TableColumn& column : columns_) {
      if (crowded) {
        const size_t room = width_ - numbers.width - gap.size();
        column.width = std::min({column.width, room, std::max(crowded_cell_width, room / columns_.size())});
        if (used + gap.size() + column.width > width_) {
          blocks.emplace_back();
          used = numbers.width;
        }
      }
      blocks.back().push_back(&column);
      used += gap.size() + column.width;
    }
    std::string table;
    for (auto& block : blocks) {
      if (blocks.size() > 1) block.insert(block.begin(), &numbers);
      if (!table.empty()) table += '\n';
      if (!block.empty()) render_block(block, table);
    }
    return table + footer();
  }

  void render_block(const std::vector<const TableColumn*>& block, std::string& table) const {
    const auto add_line = [&](const auto& text_of) {
      for (const TableColumn* column : block) table += column->padded(text_of(*column)) + std::string(gap);
      table.erase(table.find_last_not_of(' ') + 1);
      table += '\n';
    };
    add_line([](const TableColumn& column) { return column.name; });
    add_line([](const TableColumn& column) { return fmt::format("{:─<{}}", "", column.width); });
    for (size_t row = 0; row < rows_shown_; ++row)
      add_line([&](const TableColumn& column) { return column.cells[row]; });
  }

  std::string footer() const {
    if (rows_in_all_ == rows_shown_ && !has_hidden_columns_) return "";
    const std::string rest =
        rows_in_all_ > rows_shown_ ? format_count(rows_in_all_ - rows_shown_, "more row") : "more columns";
    return fmt::format("… and {}. To get everything, write to a file or a pipe.\n", rest);
  }

  size_t width_;
  std::function<void(std::string_view)> show_;
  RowShape shape_;
  std::vector<TableColumn> columns_;
  std::map<std::pair<std::string, size_t>, size_t> by_name_;  // A row may have a name more than once.
  bool has_hidden_columns_ = false;
  size_t rows_shown_ = 0;
  uint64_t rows_in_all_ = 0;
  std::atomic<bool> full_ = false;
};

}  // namespace

std::unique_ptr<Sink> make_table_sink(size_t width, std::function<void(std::string_view)> show) {
  return std::make_unique<TableSink>(width, std::move(show));
}

}  // namespace penstock::cli
