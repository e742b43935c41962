// The formats whose documents are read as small files.

#include "formats/documents.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "formats/avro/avro.h"
#include "formats/csv/csv.h"
#include "formats/csv/row_splitter.h"

namespace penstock {
namespace {

class CsvDocuments final : public DocumentDecoder {
 public:
  CsvDocuments(const FormatOptions& options, const std::vector<std::string>& columns, const DecodeRequest& request)
      : options_(options),
        has_header_(std::exchange(options_.header, true)),
        has_columns_(!columns.empty()),
        request_(request),
        splitter_({delimiter()}) {
    if (has_header_) return;
    options_.delimiter = delimiter();
    for (const std::string& name : columns) {
      if (!header_.empty()) header_ += delimiter();
      header_ += fmt::format(R"("{}")", absl::StrReplaceAll(name, {{R"(")", R"("")"}}));
    }
  }

  void decode(std::span<const std::string_view> documents, DecodeTarget& target) override {
    for (size_t i = 0; i < documents.size(); ++i) {
      std::string_view rows = documents[i];
      start_document(target, i, rows);
      rows.remove_prefix(skip_byte_order_mark(rows));
      if (trim(rows).empty()) {
        target.skip_empty_row();
        continue;
      }
      const std::string_view header = has_header_ ? take_line(rows) : header_for(rows);
      if (trim(rows).empty()) {
        target.reject(documents[i], "its one line was taken for a header; if messages have none, set header: false");
      } else if (const Table& table = table_for(header); table.decoder) {
        current_ = table.decoder.get();
        table.decoder->decode(rows, target);
        current_ = nullptr;
      } else {
        target.reject(documents[i], table.problem);
      }
    }
  }

  RecordFormat format() const override { return current_ != nullptr ? current_->format() : RecordFormat(); }

 private:
  struct Table {
    std::unique_ptr<ChunkDecoder> decoder;
    std::string problem;
  };
  static constexpr size_t max_header_bytes = size_t{64} << 10;

  char delimiter() const { return options_.delimiter.value_or(','); }

  static std::string_view take_line(std::string_view& text) {
    const std::string_view line = text.substr(0, text.find('\n', text.find_first_not_of(" \t\r\n")));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
  }

  std::string_view header_for(std::string_view rows) {
    if (has_columns_) return header_;
    splitter_.split(trim(rows));
    if (std::exchange(width_, splitter_.cell_count()) == splitter_.cell_count()) return header_;
    header_ = "column1";
    for (size_t i = 2; i <= width_; ++i) header_ += fmt::format("{}column{}", delimiter(), i);
    return header_;
  }

  // Only the header is looked at, so that what was learned from one document holds for any other.
  const Table& table_for(std::string_view header) {
    if (const auto known = tables_.find(header); known != tables_.end()) return known->second;
    if (header_bytes_ > max_header_bytes) {
      tables_.clear();
      header_bytes_ = 0;
    }
    header_bytes_ += header.size();
    Table& table = tables_[header];
    try {
      Buffer line(header);
      line.put('\0');
      const std::unique_ptr<FileDecoder> file = open_csv(options_, request_, document_name);
      file->frame(line.view().substr(0, header.size()), FileDecoder::More::none);
      table.decoder = file->make_chunk_decoder();
    } catch (const Error& error) {
      table.problem = reason_from(error);
    }
    return table;
  }

  FormatOptions options_;
  bool has_header_;
  bool has_columns_;
  const DecodeRequest& request_;
  RowSplitter splitter_;
  std::string header_;  // For documents that have none.
  size_t width_ = 0;
  absl::flat_hash_map<std::string, Table> tables_;
  size_t header_bytes_ = 0;
  const ChunkDecoder* current_ = nullptr;
};

class AvroDocuments final : public DocumentDecoder {
 public:
  AvroDocuments(FormatOptions options, const DecodeRequest& request)
      : options_(std::move(options)), request_(request) {}

  void decode(std::span<const std::string_view> documents, DecodeTarget& target) override {
    for (size_t i = 0; i < documents.size(); ++i) {
      start_document(target, i, documents[i], block_position_bits);
      const std::unique_ptr<FileDecoder> file = open_avro(options_, request_, document_name);
      Frame blocks;
      try {
        blocks = file->frame(documents[i], FileDecoder::More::none);
      } catch (const Error& error) {
        target.reject(documents[i], reason_from(error));
        continue;
      }
      current_ = file->make_chunk_decoder();
      current_->decode(documents[i].substr(blocks.start), target);
    }
  }

  RecordFormat format() const override { return current_ ? current_->format() : RecordFormat(); }

 private:
  FormatOptions options_;
  const DecodeRequest& request_;
  std::unique_ptr<ChunkDecoder> current_;
};

}  // namespace

std::unique_ptr<DocumentDecoder> csv_documents(const FormatOptions& options, const std::vector<std::string>& columns,
                                               const DecodeRequest& request) {
  return std::make_unique<CsvDocuments>(options, columns, request);
}

std::unique_ptr<DocumentDecoder> avro_documents(const FormatOptions& options, const DecodeRequest& request) {
  return std::make_unique<AvroDocuments>(options, request);
}

std::string reason_from(const Error& error) {
  std::string reason = error.diagnostic().message;
  reason[0] = absl::ascii_tolower(static_cast<unsigned char>(reason[0]));
  return reason;
}

}  // namespace penstock
