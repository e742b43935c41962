#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "data/json_text.h"
#include "data/packing.h"
#include "formats/csv/csv.h"
#include "formats/csv/row_splitter.h"
#include "formats/csv/table_start.h"
#include "formats/layouts.h"

namespace penstock {
namespace {

using Outcome = RowSplitter::Outcome;

std::string_view whole_lines(std::string_view bytes) { return bytes.substr(0, bytes.rfind('\n') + 1); }

class CsvLayout final : public RowLayout {
 public:
  explicit CsvLayout(const TableStart& table) : separator_(table.separator), names_(table.names) {}

  const std::vector<std::string>* fixed_names() const override { return &names_; }
  RecordFormat format() const override {
    return {"csv", names_, fmt::format("{}{}", separator_.delimiter, separator_.spaced ? " " : "")};
  }

  void expand(std::string_view raw, Arena& arena, std::vector<Value>& values,
              std::vector<std::string_view>& /*names*/) const override {
    thread_local RowSplitter splitter(separator_);
    splitter.set_separator(separator_);
    splitter.split(raw);
    values.resize(values.size() + splitter.cell_count());
    splitter.all_cells(&values[values.size() - splitter.cell_count()], arena);
  }

 private:
  Separator separator_;
  std::vector<std::string> names_;
};

// A file's header, matched to a request.
struct Table {
  TableStart start;
  uint32_t layout = 0;
  std::vector<size_t> cell_of_field;
  bool keep_empty_rows = false;
};

class CsvChunkDecoder final : public ChunkDecoder {
 public:
  explicit CsvChunkDecoder(Table table) : table_(std::move(table)), splitter_(table_.start.separator) {}

  void decode(std::string_view records, DecodeTarget& target) override {
    const bool all_utf8 = is_valid_utf8(records);
    const size_t width = table_.start.names.size();
    for (; !records.empty(); records.remove_prefix(splitter_.consumed())) {
      const Outcome outcome = splitter_.split(records);
      if (outcome != Outcome::good || splitter_.cell_count() != width) [[unlikely]] {
        refuse(outcome, target);
      } else if (splitter_.all_cells_empty() && !table_.keep_empty_rows) [[unlikely]] {
        target.skip_empty_row();
      } else if (!all_utf8 && !is_valid_utf8(splitter_.row())) [[unlikely]] {
        target.reject(splitter_.row(), not_utf8);
      } else {
        size_t field = 0;
        for (const size_t cell : table_.cell_of_field) {
          target.field(field++) = cell == no_such_column ? Value::absent() : splitter_.cell(cell, target.arena());
        }
        target.end_row(Value::of_bytes(Type::raw_row, splitter_.row(), table_.layout));
      }
    }
  }

  RecordFormat format() const override { return layout_by_id(table_.layout).format(); }

 private:
  [[gnu::noinline]] void refuse(Outcome outcome, DecodeTarget& target) const {
    if (outcome != Outcome::good) {
      target.reject(splitter_.row(), "malformed CSV: a quoted cell is not closed, or text follows its closing quote");
    } else if (splitter_.all_cells_empty() || trim(splitter_.row()).empty()) {
      target.skip_empty_row();
    } else {
      target.reject(splitter_.row(),
                    fmt::format("malformed CSV: it has {} where the first line has {}",
                                format_count(splitter_.cell_count(), "cell"), table_.start.names.size()));
    }
  }

  Table table_;
  RowSplitter splitter_;
};

class CsvFileDecoder final : public FileDecoder {
 public:
  CsvFileDecoder(const FormatOptions& options, const DecodeRequest& request, std::string name)
      : options_(options), request_(request), name_(std::move(name)) {}

  Frame frame(std::string_view bytes, More more) override {
    size_t start = 0;
    if (!table_) {
      if (more == More::follows && bytes.size() < table_start_sample) return {};
      if (more == More::paused && !shows_table_start(whole_lines(bytes), options_, request_)) return {};
      TableStart found = read_table_start(more == More::paused ? whole_lines(bytes) : bytes, options_, request_, name_);
      if (more != More::none && found.size == bytes.size()) return {};
      start = found.size;
      table_ = match_request(std::move(found));
    }
    return {start, more == More::none ? bytes.size() : start + whole_rows_size(bytes.substr(start), more)};
  }

  std::unique_ptr<ChunkDecoder> make_chunk_decoder() const override {
    return std::make_unique<CsvChunkDecoder>(*table_);
  }

  std::string learnt() const override {
    Buffer out;
    out.put(table_->start.separator);
    for (const std::string& name : table_->start.names) pack_bytes(out, name);
    return std::string(out.view());
  }

  void resume(std::string_view learnt) override {
    Unpacker saved(learnt);
    TableStart start{saved.get<Separator>()};
    while (!saved.done()) start.names.emplace_back(saved.bytes());
    table_ = match_request(std::move(start));
  }

  const std::vector<std::string>* header() const override {
    return table_->start.names.empty() ? nullptr : &table_->start.names;
  }

  std::vector<Diagnostic> warnings() const override {
    const size_t lines = table_->start.title_lines;
    if (lines == 0) return {};
    return {{fmt::format("Took {} above the header of {} for a title", format_count(lines, "line"), name_)}};
  }

  // Instead of framing a file.
  void start_with(TableStart start) { table_ = match_request(std::move(start)); }

 private:
  Table match_request(TableStart start) const {
    Buffer description("csv");
    description.put(start.separator);
    for (const std::string& name : start.names) pack_bytes(description, name);
    Table table{.keep_empty_rows = options_.keep_empty_rows};
    table.layout = intern_layout(std::string(description.view()), [&] { return std::make_unique<CsvLayout>(start); });
    table.cell_of_field = match_columns(request_, start.names, name_);
    table.start = std::move(start);
    return table;
  }

  size_t whole_rows_size(std::string_view bytes, More more) const {
    // Whether a quote closes its cell depends on what follows, so only whole lines are judged.
    bytes = whole_lines(bytes);
    if (!bytes.contains('"')) return bytes.size();
    RowSplitter splitter(table_->start.separator);
    size_t size = 0;
    while ((size += regular_rows_size(bytes.substr(size), table_->start.separator.delimiter)) < bytes.size()) {
      const bool open = splitter.split(bytes.substr(size)) == Outcome::open_quote;
      if (open && (can_wait(more) || size > 0)) break;
      size += splitter.consumed();
    }
    return size;
  }

  FormatOptions options_;
  const DecodeRequest& request_;
  std::string name_;
  std::optional<Table> table_;
};

}  // namespace

std::unique_ptr<RowLayout> make_csv_layout(std::string_view details) {
  Unpacker in(details);
  TableStart start{.separator = in.get<Separator>()};
  while (!in.done()) start.names.emplace_back(in.bytes());
  return std::make_unique<CsvLayout>(start);
}

std::unique_ptr<FileDecoder> open_csv(const FormatOptions& options, const DecodeRequest& request,
                                      const std::string& file_name) {
  return std::make_unique<CsvFileDecoder>(options, request, file_name);
}

std::unique_ptr<ChunkDecoder> make_csv_decoder(const RecordFormat& format, const DecodeRequest& request,
                                               const std::string& file_name) {
  CsvFileDecoder file({.keep_empty_rows = true}, request, file_name);
  file.start_with({{format.delimiter.empty() ? ',' : format.delimiter[0], format.delimiter.size() > 1}, format.header});
  return file.make_chunk_decoder();
}

}  // namespace penstock
