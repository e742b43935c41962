#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "base/text.h"
#include "data/byte_scan.h"
#include "data/convert.h"
#include "data/json_text.h"
#include "formats/csv/csv.h"
#include "formats/csv/row_splitter.h"
#include "formats/resumable_encoder.h"

namespace penstock {
namespace {

size_t cell_size_bound(std::string_view text) { return 3 + 2 * text.size(); }

[[gnu::noinline]] char* write_quoted(char* out, std::string_view text) {
  *out++ = '"';
  for (const char c : text) {
    out[0] = out[1] = c;
    out += c == '"' ? 2 : 1;
  }
  return store(out, '"');
}

// From padded text to padded memory.
[[gnu::always_inline]] inline char* write_cell(char* out, std::string_view text, char delimiter) {
  for (size_t done = 0; done < text.size(); done += ByteBlock::size) {
    const ByteBlock block(text.data() + done);
    block.copy_to(out + done);
    const auto plain = static_cast<size_t>(std::countr_zero(block.any_of(delimiter, '"', '\n', '\r') | 1U << 16));
    if (done + plain >= text.size()) [[likely]]
      return out + text.size();
    if (plain < ByteBlock::size) break;
  }
  return write_quoted(out, text);
}

// Takes the place of the delimiter after a row's last cell.
void end_line(Buffer& out, size_t cells) {
  if (cells > 0) out.resize(out.size() - 1);
  out.append("\r\n");
}

// In what this encoder wrote, a line feed ends a row if an even number of quotes lie before it.
size_t whole_rows_size(std::string_view rows) {
  for (bool quoted = std::ranges::count(rows, '"') % 2 == 1; !rows.empty(); rows.remove_suffix(1)) {
    if (rows.back() == '\n' && !quoted) break;
    quoted ^= rows.back() == '"';
  }
  return rows.size();
}

class CsvRowEncoder final : public RowEncoder {
 public:
  CsvRowEncoder(const RowShape& shape, char delimiter)
      : assembler_(shape), delimiter_(delimiter), scalars_are_plain_(std::string_view(",;\t| ").contains(delimiter)) {}

  void encode(const Batch& batch, Row row, Buffer& out) override {
    const std::span<const Value> values = assembler_.assemble(batch, row);
    const char delimiter = delimiter_;
    for (const Value value : values) {
      char* at = nullptr;
      if (value.is_textual()) [[likely]] {
        at = write_cell(out.room(cell_size_bound(value.bytes())), value.bytes(), delimiter);
      } else {
        at = write_other(value, *batch.arena, out);
      }
      out.commit(store(at, delimiter));
    }
    end_line(out, values.size());
  }

  const HeaderPtr& header() const override { return assembler_.header(); }

 private:
  char* write_other(Value value, Arena& arena, Buffer& out) const {
    if (value.is_null()) return out.room(1);
    if (!value.has_bytes() && scalars_are_plain_) return format_scalar(out.room(max_scalar_size + 1), value);
    const std::string_view text = display_text(value, arena);
    return write_cell(out.room(cell_size_bound(text)), text, delimiter_);
  }

  RowAssembler assembler_;
  char delimiter_;
  bool scalars_are_plain_;
};

// Rows may bring their fields in any order, or only some of them. A new field becomes a new last column.
class CsvFileEncoder final : public ResumableEncoder {
 public:
  CsvFileEncoder(char delimiter, bool with_header)
      : delimiter_(delimiter), with_header_(with_header), splitter_({delimiter}) {}

  bool fits(const HeaderPtr& header) override {
    return !header || !started_ || !std::ranges::contains(columns_for(header), no_column);
  }

  void append(const HeaderPtr& header, std::string_view rows, File& out) override {
    if (!header) return;
    if (!started_ || !fits(header)) add_columns(header);
    if (!std::exchange(started_, true)) header_size_ = write_header(out);
    const std::vector<size_t>& columns = columns_for(header);
    if (columns.size() != names_.size() || !std::ranges::is_sorted(columns)) rows = rearranged(rows, columns);
    out.write(rows);
    if (stretches_.empty() || stretches_.back().width != names_.size()) stretches_.push_back({.width = names_.size()});
    stretches_.back().size += rows.size();
  }

  HeaderPtr header_with(const HeaderPtr& header) override {
    std::vector<std::string> names = names_;
    const std::vector<size_t>& columns = columns_for(header);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (columns[i] == no_column) names.push_back(header->names()[i]);
    }
    return std::make_shared<const Header>(std::move(names));
  }

  bool needs_rewrite() const override { return !stretches_.empty() && stretches_.front().width < names_.size(); }

  void rewrite(File& written, File& out) override {
    uint64_t offset = std::exchange(header_size_, write_header(out));
    Stretch all{.width = names_.size()};
    Buffer rows;
    for (const Stretch& stretch : stretches_) {
      std::vector<size_t> columns(stretch.width);
      std::ranges::iota(columns, size_t{0});
      for (const uint64_t end = offset + stretch.size; offset < end;) {
        const size_t wanted = std::min(std::max(rewrite_block_size, rows.size()), end - offset);
        char* const room = rows.room(wanted);
        rows.commit(room + written.read_at(offset, {room, wanted}));
        offset += wanted;
        const size_t whole = whole_rows_size(rows.view());
        const std::string_view wider = rearranged(rows.view().substr(0, whole), columns);
        out.write(wider);
        all.size += wider.size();
        std::memmove(rows.data(), rows.data() + whole, rows.size() - whole);
        rows.resize(rows.size() - whole);
      }
    }
    stretches_ = {all};
  }

  void save(Buffer& state) const override {
    state.put(started_);
    state.put(header_size_);
    state.put(uint64_t{stretches_.size()});
    for (const Stretch& stretch : stretches_) state.put(stretch);
    for (const std::string& name : names_) pack_bytes(state, name);
  }

  void restore(Unpacker& state) override {
    started_ = state.get<bool>();
    header_size_ = state.get<uint64_t>();
    stretches_.resize(state.get<uint64_t>());
    for (Stretch& stretch : stretches_) stretch = state.get<Stretch>();
    std::vector<std::string> names;
    while (!state.done()) names.emplace_back(state.bytes());
    add_columns(std::make_shared<const Header>(std::move(names)));
  }

 private:
  static constexpr size_t no_column = SIZE_MAX;
  static constexpr size_t rewrite_block_size = size_t{1} << 20;

  // Whole rows that were written with one number of columns.
  struct Stretch {
    uint64_t width = 0;
    uint64_t size = 0;
  };

  // The file's column for each of the header's fields. Repeats of a name take its columns in turn.
  const std::vector<size_t>& columns_for(const HeaderPtr& header) {
    if (header == last_header_) return last_columns_;
    if (!last_header_ || header->names() != last_header_->names()) {
      last_columns_.clear();
      std::map<std::string, size_t> repeats;
      for (const std::string& name : header->names()) {
        const std::string folded = fold_name(name);
        const auto found = columns_by_name_.find({folded, repeats[folded]++});
        last_columns_.push_back(found == columns_by_name_.end() ? no_column : found->second);
      }
    }
    last_header_ = header;
    return last_columns_;
  }

  void add_columns(const HeaderPtr& header) {
    std::map<std::string, size_t> repeats;
    for (const std::string& name : header->names()) {
      const std::string folded = fold_name(name);
      if (columns_by_name_.try_emplace({folded, repeats[folded]++}, names_.size()).second) names_.push_back(name);
    }
    last_header_ = nullptr;
  }

  size_t write_header(File& out) {
    if (!with_header_) return 0;
    Buffer line;
    for (const std::string& name : names_) {
      line.commit(store(write_cell(line.room(cell_size_bound(name)), Buffer(name).view(), delimiter_), delimiter_));
    }
    end_line(line, names_.size());
    out.write(line.view());
    return line.size();
  }

  std::string_view rearranged(std::string_view rows, const std::vector<size_t>& columns) {
    rearranged_.clear();
    std::vector<std::string_view> cells(names_.size());
    for (; !rows.empty(); rows.remove_prefix(splitter_.consumed())) {
      splitter_.split(rows);
      for (size_t i = 0; i < columns.size(); ++i) cells[columns[i]] = splitter_.raw_cell(i);
      for (const std::string_view cell : cells) {
        rearranged_.append(cell);
        rearranged_.put(delimiter_);
      }
      end_line(rearranged_, cells.size());
    }
    return rearranged_.view();
  }

  char delimiter_;
  bool with_header_;
  bool started_ = false;
  std::vector<std::string> names_;
  std::map<std::pair<std::string, size_t>, size_t> columns_by_name_;
  HeaderPtr last_header_;
  std::vector<size_t> last_columns_;
  uint64_t header_size_ = 0;
  std::vector<Stretch> stretches_;
  RowSplitter splitter_;
  Buffer rearranged_;
};

class CsvOutput final : public OutputFormat {
 public:
  explicit CsvOutput(const FormatOptions& options)
      : delimiter_(options.delimiter.value_or(',')), with_header_(options.header) {}

  bool has_header() const override { return true; }
  std::unique_ptr<RowEncoder> make_row_encoder(const RowShape& shape) const override {
    return std::make_unique<CsvRowEncoder>(shape, delimiter_);
  }
  std::unique_ptr<FileEncoder> make_file_encoder() const override {
    return std::make_unique<CsvFileEncoder>(delimiter_, with_header_);
  }

 private:
  char delimiter_;
  bool with_header_;
};

}  // namespace

std::unique_ptr<OutputFormat> csv_output(const FormatOptions& options) { return std::make_unique<CsvOutput>(options); }

}  // namespace penstock
