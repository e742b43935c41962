#include "connectors/file/output_file.h"

#include <fmt/format.h>

#include <utility>

#include "connectors/file/record_file.h"

namespace penstock {
namespace {

// The numbers are stored.
enum class Keeping : uint8_t { file = 1, spool_of_file = 2, spool_of_stream = 3 };

}  // namespace

std::optional<std::string> FinishedFile::find(const std::string& path, FileSystem& files) const {
  for (const std::string& place : {temporary, path}) {
    const std::optional<FileStatus> status = files.status(place);
    if (!status) continue;
    if (status->size == size) return place;
    throw Error::failure(fmt::format("Cannot add rows to {}: it has changed since this job wrote it", path),
                         "Move it away, and new rows will go to a new file of that name.");
  }
  return std::nullopt;
}

OutputFile::Saved::Saved(Temporaries& temporaries, Unpacker& in)
    : path(temporaries.restore_path(in)), rows(in.get<uint64_t>()), started(in.get<Time>()) {
  const auto keeping = in.get<Keeping>();
  is_spooled = keeping != Keeping::file;
  kept = temporaries.restore(in, keeping == Keeping::spool_of_stream);
  if (keeping == Keeping::file) encoder_state.append(in.bytes());
  if (keeping == Keeping::spool_of_file) temporaries.expect_orphans_in(temporaries.restore_path(in));
}

void OutputFile::save(Buffer& out) {
  Temporaries& temporaries = *site_.temporaries;
  temporaries.save_path(file_->path(), out);
  out.put(rows_);
  out.put(started_);
  if (spool_) {
    out.put(is_stream() ? Keeping::spool_of_stream : Keeping::spool_of_file);
    temporaries.save(*spool_, out);
    if (!is_stream()) temporaries.save_path(folder_of(file_->names().temporary), out);
    return;
  }
  out.put(Keeping::file);
  temporaries.save(*file_, out);
  Buffer state;
  encoder_->save(state);
  pack_bytes(out, state.view());
}

OutputFile::OutputFile(const OutputSite& site, const std::string& path, const FinishedFile* earlier)
    : site_(site), encoder_(ResumableEncoder::make(site.format)), started_(site.surroundings.clock.now()) {
  start(path, earlier);
  if (site.temporaries != nullptr && !site.can_be_cut) spool_ = site.temporaries->create_spool();
}

OutputFile::OutputFile(const OutputSite& site, Saved saved, const FinishedFile* earlier)
    : site_(site), encoder_(ResumableEncoder::make(site.format)), started_(saved.started) {
  if (saved.is_spooled) {
    start(saved.path, earlier);
    spool_ = std::move(saved.kept);
    file_->hold(true);
    encode_spool();
  } else {
    file_ = std::move(saved.kept);
    Unpacker state(saved.encoder_state.view());
    encoder_->restore(state);
  }
  rows_ = saved.rows;
}

void OutputFile::start(const std::string& path, const FinishedFile* earlier) {
  FileSystem& files = site_.surroundings.files;
  file_ = create(path);
  if (is_stream() && site_.format.has_types()) draft_ = files.create_scratch(site_.surroundings.spill_folder);
  if (earlier == nullptr || earlier->rows == 0) return;
  const std::optional<std::string> found = earlier->find(path, files);
  if (!found) return;
  Unpacker state(earlier->encoder_state.view());
  encoder_->restore(state);
  encoder_->reopen(*files.open(*found), earlier->size, out());
  rows_ = earlier->rows;
}

std::unique_ptr<PendingFile> OutputFile::create(const std::string& path) const {
  if (site_.temporaries != nullptr) return site_.temporaries->create(path);
  return std::make_unique<PendingFile>(site_.surroundings.files, path, FileSystem::usual_permissions,
                                       site_.surroundings.spill_folder);
}

void OutputFile::append(const HeaderPtr& header, std::string_view rows, uint64_t count) {
  if (spool_) spool(header, rows);
  encoder_->append(header, rows, out());
  rows_ += count;
}

void OutputFile::spool(const HeaderPtr& header, std::string_view rows) {
  if (header != spooled_header_ && header) {
    Buffer names;
    for (const std::string& name : header->names()) pack_bytes(names, name);
    write_record(*spool_, RecordKind::field_names, names.view());
    spooled_header_ = header;
  }
  if (header || !rows.empty()) write_record(*spool_, RecordKind::rows, rows);
}

void OutputFile::encode_spool() {
  HeaderPtr header;
  const bool whole = read_records(*spool_, spool_->size(), [&](RecordKind kind, std::string_view content) {
    if (kind == RecordKind::field_names) {
      std::vector<std::string> names;
      for (Unpacker in(content); !in.done();) names.emplace_back(in.bytes());
      header = std::make_shared<const Header>(std::move(names));
      return;
    }
    if (!content.empty() && encoder_->admit(header, content) < content.size()) {
      throw Error::failure(fmt::format("Cannot go on with {}: {}", file_->path(), encoder_->refusal()));
    }
    encoder_->append(header, content, out());
  });
  if (!whole) throw spoiled_file(spool_->names().temporary, "it is damaged");
}

void OutputFile::hold(bool held) {
  if (!is_stream()) return;
  file_->hold(held);
  if (site_.temporaries == nullptr || !site_.can_be_cut) return;
  // A checkpoint may cover rows that are held, so they must outlive the process.
  if (held && !spool_) spool_ = site_.temporaries->create_spool();
  if (!held && spool_) discard_spool();
}

void OutputFile::discard_spool() {
  file_->flush();
  site_.temporaries->retire(std::move(spool_));
  spooled_header_.reset();
}

void OutputFile::rest() {
  file_->rest();
  if (spool_) spool_->rest();
}

std::unique_ptr<PendingFile> OutputFile::finish(FinishedFile* record) {
  encoder_->finish(out());
  if (draft_) {
    encoder_->rewrite(*draft_, *file_);
  } else if (encoder_->needs_rewrite()) {
    std::unique_ptr<PendingFile> replaced = create(file_->path());
    encoder_->rewrite(*file_, *replaced);
    file_.swap(replaced);
    if (site_.temporaries != nullptr) site_.temporaries->retire(std::move(replaced));
  }
  if (spool_) site_.temporaries->retire(std::move(spool_));
  if (record != nullptr) {
    *record = {file_->names().temporary, file_->size(), rows_};
    encoder_->save(record->encoder_state);
  }
  return std::move(file_);
}

void OutputFile::finish_stream() {
  const std::unique_ptr<PendingFile> spool = std::move(spool_);
  finish(nullptr)->commit();
  // No commit follows the last checkpoint, and recovery takes a missing spool to have been printed.
  if (spool) site_.surroundings.files.remove(spool->names().temporary);
}

}  // namespace penstock
