#include "connectors/file/open_file.h"

#include <fmt/format.h>

#include <utility>

namespace penstock {

OpenFile::OpenFile(FileTask task, Position start)
    : input(std::move(task.input)),
      record(task.record),
      label{input.name(), input.format, input.status.modified, start},
      is_known_bad(task.is_known_bad),
      claimed(record.offset),
      next_line(record.line),
      has_gaps(record.has_gaps) {
  record.stage = FileRecord::Stage::reading;
  record.position_bits = static_cast<uint8_t>(position_bits(*input.format));
  if (record.offset == 0) record.set_status(input.status);
}

void OpenFile::open(const FormatOptions& options, FileScan& scan, bool is_recorded) {
  file = scan.surroundings.files.open(input.path);
  if (is_recorded) {
    record.fingerprint = fingerprint(*file, input.status.size);
    record.set_status(input.status);
  }
  stream.emplace(*file, input.is_stream(), label.name,
                 InputStream::Options{input.compression, input.format->is_text, options.encoding});
  if (stream->is_verbatim() && !input.is_stream()) stream.reset();
  record.has_lines_to_find = input.format->is_text && !stream;
  input.format->open_table == nullptr ? open_records(options, scan) : open_table(scan);
  is_open_ = true;
}

void OpenFile::open_records(const FormatOptions& options, FileScan& scan) {
  cutter.emplace(input.format->open(options, scan.request, label.name), label.name,
                 scan.request.limits.max_record_size);
  if (claimed == 0) return;
  const CutPoint point = relearn(options, scan);
  if (point.offset == 0) next_line = 1;
  claimed = point.offset;
  cutter->resume(point);
  if (stream) stream->skip(claimed);
}

// Reads the file's start again, for its header. Goes back to 0 if the header lies beyond the offset.
CutPoint OpenFile::relearn(const FormatOptions& options, FileScan& scan) {
  constexpr size_t step = size_t{64} << 10;
  InputStream start(*file, false, label.name, {input.compression, input.format->is_text, options.encoding});
  ChunkCutter first(input.format->open(options, scan.request, label.name), label.name,
                    scan.request.limits.max_record_size);
  Chunk chunk;
  for (bool last = false; first.offset() == 0 && !last;) {
    chunk.clear();
    char* bytes = chunk.room(step);
    chunk.commit(bytes + start.read({bytes, step}));
    last = chunk.size() < step;
    first.cut_next(chunk, last ? FileDecoder::More::none : FileDecoder::More::follows);
  }
  if (chunk.skipped.size() > claimed) return {};
  return {claimed, first.reached().learnt};
}

void OpenFile::open_table(FileScan& scan) {
  uint64_t size = input.status.size;
  if (stream) {
    // A table is read from its end.
    std::unique_ptr<File> copy = scan.surroundings.files.create_scratch(scan.surroundings.spill_folder);
    size = stream->copy_to(*copy);
    stream.reset();
    file = std::move(copy);
  }
  table = input.format->open_table(*file, size, scan.request, label.name);
  if (claimed > 0) table->skip(claimed);
  scan.notes.note_file(&table->header(), {});
}

void OpenFile::claim(uint64_t size) {
  claimed += size;
  ++claimed_chunks;
  if (table) {
    progress = claimed >= table->rows()
                   ? input.status.size
                   : static_cast<uint64_t>(__uint128_t{input.status.size} * claimed / table->rows());
  } else {
    progress = stream ? stream->bytes_taken() : claimed;
  }
}

FileRecord OpenFile::record_so_far() const {
  FileRecord now = record;
  if (is_open_) {
    now.offset = cutter ? cutter->reached().offset : claimed;
    now.line = next_line;
  }
  now.has_gaps = has_gaps;
  if (is_all_claimed) now.stage = FileRecord::Stage::finished;
  if (has_failed) now.stage = FileRecord::Stage::failed;
  return now;
}

}  // namespace penstock
