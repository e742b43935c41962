#include "connectors/hub/log_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace penstock::hub {
namespace {

constexpr uint64_t largest_segment = uint64_t{64} << 20;
constexpr uint64_t most_batches = 32'768;  // Of a segment: a new writer reads all of the last one's index.
constexpr int segments_in_retention = 8;
constexpr size_t write_size = size_t{64} << 10;  // Smaller batches are joined to their headers first.

uint64_t size_of(FileSystem& files, const std::string& path) { return files.status(path).value_or(FileStatus()).size; }

}  // namespace

void LogWriter::create(FileSystem& files, const std::string& folder) {
  files.make_folders(folder);
  const auto lock = wait_for_lock(files, folder + "lock");
  const auto is_segment = [](const std::string& path) { return path.ends_with(".log"); };
  if (std::ranges::none_of(files.list(folder), is_segment)) Segment::create(files, folder, {});
}

void LogWriter::mend_if_needed(FileSystem& files, const std::string& folder) {
  LogWriter writer(files, folder);
  writer.enter(Segment::open_last(files, folder));
  if (writer.follow_index()) return;
  try {
    files.try_lock(folder + "lock");
  } catch (const Error&) {
    return;
  }
  writer.take_turn();
}

LogWriter::LogWriter(FileSystem& files, std::string folder, Retention retention)
    : files_(files), folder_(std::move(folder)), retention_(retention) {}

std::unique_ptr<FileLock> LogWriter::take_turn() {
  std::unique_ptr<FileLock> lock = wait_for_lock(files_, folder_ + "lock");
  if (!segment_ || !files_.status(segment_->path())) enter(Segment::open_last(files_, folder_));
  for (;;) {
    if (!follow_index()) mend();
    // A segment is named by the offset at which the one before it ends.
    if (batches_ == 0 || !files_.status(log_path(folder_, state_.offset))) return lock;
    enter(Segment::open_last(files_, folder_));
  }
}

void LogWriter::enter(std::shared_ptr<const Segment> segment) {
  segment_ = std::move(segment);
  state_ = segment_->start();
  batches_ = 0;
  position_ = indexed_position_ = segment_->first_position();
  log_.reset();
  index_.reset();
}

void LogWriter::pass(const BatchHeader& batch) {
  if (batches_++ == 0) first_time_ = batch.time;
  position_ = batch.end_position();
  state_.pass(batch);
}

bool LogWriter::follow_index() {
  const uint64_t index_size = size_of(files_, index_path(folder_, segment_->start().offset));
  if (const uint64_t count = index_size / sizeof(BatchHeader); count > batches_) {
    for (const BatchHeader& entry : segment_->read_index(batches_, count - batches_)) {
      if (!entry.is_intact()) continue;
      indexed_position_ = std::max(indexed_position_, entry.end_position());
      if (entry.position == position_) pass(entry);
    }
  }
  return index_size == batches_ * sizeof(BatchHeader) && size_of(files_, segment_->path()) == position_;
}

// Indexes the whole batches that the index lacks: readers may have seen them before a power cut. Cuts off the rest.
void LogWriter::mend() {
  const std::shared_ptr<const Segment> segment = std::exchange(segment_, nullptr);  // A failure forgets all.
  const std::string& path = segment->path();
  const uint64_t size = size_of(files_, path);
  if (size < position_) report_damage(path, fmt::format("it is cut short before offset {}", state_.offset));

  const uint64_t sound_entries = batches_;
  Buffer tail;
  Buffer entries;
  segment->read(position_, size - position_, tail);
  for (std::string_view rest = tail.view(); const auto batch = whole_batch(rest, position_, state_.offset);) {
    rest.remove_prefix(sizeof *batch + batch->size);
    entries.put(*batch);
    pass(*batch);
  }
  if (position_ < indexed_position_) {
    report_damage(path, fmt::format("the batch at offset {} does not match its checksum", state_.offset));
  }

  files_.truncate(path, position_);
  files_.open_to_append(path)->sync();
  const std::string index = index_path(folder_, segment->start().offset);
  files_.truncate(index, sound_entries * sizeof(BatchHeader));
  const std::unique_ptr<File> file = files_.open_to_append(index);
  file->write(entries.view());
  file->sync();
  segment_ = segment;
}

uint64_t LogWriter::append(std::span<const MessageBatch> batches, Time now, uint64_t writer) {
  const auto lock = take_turn();
  while (!batches.empty()) {
    if (segment_is_full(now)) {
      start_segment();
      remove_expired(now);
    }
    batches = batches.subspan(fill_segment(batches, now, writer));
  }
  return state_.offset;
}

size_t LogWriter::fill_segment(std::span<const MessageBatch> batches, Time now, uint64_t writer) {
  if (!index_) {
    // Whoever made the segment may have died before its name was on disk.
    files_.sync_folder(folder_);
    log_ = files_.open_to_append(segment_->path());
    index_ = files_.open_to_append(index_path(folder_, segment_->start().offset));
  }
  const uint64_t start = position_;
  Buffer entries;
  Buffer unwritten;
  size_t done = 0;
  try {
    for (; done < batches.size() && (entries.empty() || !segment_is_full(now)); ++done) {
      const MessageBatch& batch = batches[done];
      if (batch.count == 0 || (writer != 0 && batch.sequence <= state_.sequences[writer])) continue;
      BatchHeader header{.first_offset = state_.offset,
                         .position = position_,
                         .time = std::max(now, state_.time),
                         .writer = writer,
                         .sequence = batch.sequence,
                         .count = batch.count,
                         .size = static_cast<uint32_t>(batch.bytes.size()),
                         .messages_checksum = checksum(batch.bytes.view())};
      header.own_checksum = header.expected_checksum();
      entries.put(header);
      pass(header);
      unwritten.put(header);
      if (unwritten.size() + batch.bytes.size() <= write_size) {
        unwritten.append(batch.bytes.view());
        continue;
      }
      log_->write(unwritten.view());
      log_->write(batch.bytes.view());
      unwritten.clear();
    }
    if (entries.empty()) return done;
    log_->write(unwritten.view());
    log_->sync();
  } catch (const Error&) {
    // After a failed sync the bytes may look whole, though they are not on disk.
    files_.truncate(std::exchange(segment_, nullptr)->path(), start);
    throw;
  }
  const std::shared_ptr<const Segment> segment = std::exchange(segment_, nullptr);  // A failure forgets all.
  index_->write(entries.view());
  segment_ = segment;
  return done;
}

uint64_t LogWriter::sequence_of(uint64_t writer) {
  const auto lock = take_turn();
  const auto found = state_.sequences.find(writer);
  return found == state_.sequences.end() ? 0 : found->second;
}

bool LogWriter::segment_is_full(Time now) const {
  if (batches_ == 0) return false;
  return batches_ >= most_batches || position_ >= largest_segment ||
         (retention_.size > 0 && position_ >= retention_.size / segments_in_retention) ||
         (retention_.age > 0 && now - first_time_ > retention_.age / segments_in_retention);
}

void LogWriter::start_segment() {
  files_.open_to_append(index_path(folder_, segment_->start().offset))->sync();
  Segment::create(files_, folder_, state_);
  enter(Segment::open_last(files_, folder_));
}

void LogWriter::trim(Time now) {
  const auto lock = take_turn();
  if (segment_is_full(now)) start_segment();
  remove_expired(now);
}

void LogWriter::remove_expired(Time now) {
  if (retention_ == Retention()) return;
  const std::vector<uint64_t> segments = list_segments(files_, folder_);
  uint64_t size_after = 0;
  if (retention_.size > 0) {
    for (const uint64_t segment : segments) size_after += size_of(files_, log_path(folder_, segment));
  }
  for (size_t i = 0; i + 1 < segments.size(); ++i) {
    if (retention_.size > 0) size_after -= size_of(files_, log_path(folder_, segments[i]));
    if (retention_.size == 0 || size_after < retention_.size) {
      const auto next = Segment::open(files_, folder_, segments[i + 1]);
      if (retention_.age == 0 || !next || now - next->start().time <= retention_.age) return;
    }
    remove_segment(segments[i]);
  }
}

void LogWriter::drop_before(uint64_t offset) {
  const auto lock = take_turn();
  const std::vector<uint64_t> segments = list_segments(files_, folder_);
  for (size_t i = 0; i + 1 < segments.size() && segments[i + 1] <= offset; ++i) remove_segment(segments[i]);
}

// The syncs keep a power cut from bringing back a log without its index, or an older segment without this one.
void LogWriter::remove_segment(uint64_t first_offset) {
  const std::string path = log_path(folder_, first_offset);
  files_.sync_folder(folder_);
  files_.remove(path);
  if (files_.status(path)) throw Error::failure(fmt::format("Cannot remove {}", path));
  files_.sync_folder(folder_);
  files_.remove(index_path(folder_, first_offset));
}

}  // namespace penstock::hub
