#include "connectors/file/file_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "data/byte_scan.h"

namespace penstock {

void FieldNotes::note_file(const std::vector<std::string>* header, const std::vector<Diagnostic>& warnings) {
  constexpr size_t max_warnings = 5;
  const std::scoped_lock lock(mutex_);
  if (header != nullptr) {
    census_.add_names(*header);
    if (header_.empty() || *header < header_) header_ = *header;
  }
  if (file_warnings_.size() < max_warnings) file_warnings_.append_range(warnings);
}

void FieldNotes::note_rows(const DecodeTarget& target) {
  const std::scoped_lock lock(mutex_);
  census_.add(target);
}

std::vector<Diagnostic> FieldNotes::warnings(const DecodeRequest& request, bool read_all) const {
  std::vector<Diagnostic> warnings = file_warnings_;
  if (read_all) warnings.append_range(census_.warnings(request));
  return warnings;
}

Time FileScan::arrival() {
  if (scan.liveness == Liveness::bounded) return request.row_time;
  return last_arrival = std::max(last_arrival, surroundings.clock.now());
}

FileRows::~FileRows() {
  if (any_rows_) scan_.notes.note_rows(*this);
}

void FileRows::start_piece(const FileLabel& label, ReadOutput& output) {
  label_ = &label;
  output_ = &output;
  name_.clear();
  name_.append(label.name);
}

void FileRows::decode(const Chunk& chunk, const FileDecoder& file) {
  if (chunk.records.empty()) return;
  if (!decoder_) decoder_ = file.make_chunk_decoder();
  start_chunk(chunk.records.data(), label_->position_at(chunk.offset), position_bits(*label_->format));
  decoder_->decode(chunk.records, *this);
  flush();
}

std::optional<uint64_t> FileRows::line_in(const Chunk& chunk, uint64_t first_line, Position position) const {
  if (label_ == nullptr || !label_->format->is_text) return std::nullopt;
  const uint64_t within = position - label_->position_at(chunk.offset);
  if (within >= chunk.records.size()) return std::nullopt;
  return first_line + count_lines(chunk.records.substr(0, within));
}

void FileRows::reject_at(Position position, std::string_view raw, std::string_view reason) {
  if (raw.size() > scan_.request.limits.max_record_size) return refuse_long_record(position);
  const std::array attributes = {
      Field{attribute_key(Attribute::source_name), Value::text(name_.view())},
      Field{attribute_key(Attribute::source_time), Value::time(label_->modified)},
      Field{attribute_key(Attribute::offset), Value::integer(static_cast<int64_t>(label_->offset_of(position)))},
      Field{attribute_key(Attribute::partition)},
      Field{attribute_key(Attribute::key)},
      Field{attribute_key(Attribute::headers)},
      Field{attribute_key(Attribute::place)}};
  in_output_ = true;
  output_->reject_replayable(position, raw, reason,
                             {decoder_ ? decoder_->format() : RecordFormat(), arrival_, attributes});
  in_output_ = false;
}

void FileRows::reject_unread(Position position, std::string_view reason) {
  in_output_ = true;
  output_->reject_record(position, "", reason);
  in_output_ = false;
}

void FileRows::emit(Batch& batch) {
  any_rows_ = true;
  for (const Scan::Field& field : scan_.scan.fields) {
    if (field.request.attribute) batch.columns[field.column] = attribute(*field.request.attribute, batch);
  }
  in_output_ = true;
  output_->emit(batch);
  in_output_ = false;
}

Error FileRows::long_record(Position position) const {
  return long_record_error(label_->format->open_table != nullptr ? "row" : "byte", label_->offset_of(position),
                           label_->name, scan_.request.limits.max_record_size);
}

Column FileRows::attribute(Attribute which, const Batch& batch) const {
  auto* values = batch.arena->allocate<Value>(batch.size);
  switch (which) {
    case Attribute::source_name: values[0] = Value::text(name_.view()); break;
    case Attribute::source_time: values[0] = Value::time(label_->modified); break;
    case Attribute::offset:
      for (const Row row : batch.rows) {
        values[row] = Value::integer(static_cast<int64_t>(label_->offset_of(batch.positions[row])));
      }
      return Column(values);
    default: values[0] = Value();
  }
  return Column::constant(values);
}

uint64_t count_lines(std::string_view padded_text) {
  uint64_t count = 0;
  for (size_t at = 0; at < padded_text.size(); at += ByteBlock::size) {
    uint32_t ends = ByteBlock(&padded_text[at]).any_of('\n');
    if (padded_text.size() - at < ByteBlock::size) ends &= (1U << (padded_text.size() - at)) - 1;
    for (; ends != 0; ends &= ends - 1) ++count;
  }
  return count;
}

}  // namespace penstock
