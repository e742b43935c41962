#include "connectors/hub/segment.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "data/packing.h"

namespace penstock::hub {

void LogState::pass(const BatchHeader& batch) {
  offset = batch.end_offset();
  time = batch.time;
  if (batch.writer != 0) sequences[batch.writer] = batch.sequence;
}

std::string log_path(const std::string& folder, uint64_t first_offset) {
  return fmt::format("{}{:020}.log", folder, first_offset);
}

std::string index_path(const std::string& folder, uint64_t first_offset) {
  return fmt::format("{}{:020}.index", folder, first_offset);
}

std::vector<uint64_t> list_segments(FileSystem& files, const std::string& folder) {
  std::vector<uint64_t> offsets;
  // A listing can miss both a segment that is added meanwhile and the one that it replaces.
  for (int attempt = 0; attempt < 3 && offsets.empty(); ++attempt) {
    for (const std::string& path : files.list(folder)) {
      const std::string name = name_of(path);
      uint64_t offset = 0;
      std::from_chars(name.data(), name.data() + name.size(), offset);
      if (name == log_path("", offset)) offsets.push_back(offset);
    }
  }
  if (offsets.empty()) report_damage(folder, "it has no segment");
  std::ranges::sort(offsets);
  return offsets;
}

void Segment::create(FileSystem& files, const std::string& folder, const LogState& start) {
  const std::string index = index_path(folder, start.offset);
  files.remove(index);
  files.create(index, FileSystem::usual_permissions)->sync();
  files.sync_folder(folder);

  Buffer content;
  content.put(start.offset);
  content.put(start.time);
  for (const auto& [writer, sequence] : start.sequences) {
    content.put(writer);
    content.put(sequence);
  }
  write_preamble(files, log_path(folder, start.offset), content.view());
}

std::shared_ptr<const Segment> Segment::open(FileSystem& files, const std::string& folder, uint64_t first_offset) {
  auto segment = std::make_shared<Segment>();
  segment->files_ = &files;
  segment->path_ = log_path(folder, first_offset);
  segment->index_path_ = index_path(folder, first_offset);
  segment->log_ = open_if_there(files, segment->path_);
  if (!segment->log_) return nullptr;
  segment->index_ = open_if_there(files, segment->index_path_);
  if (!segment->index_) {
    if (files.status(segment->path_)) report_damage(segment->index_path_, "it is missing");
    return nullptr;
  }

  const Buffer content = read_preamble(*segment->log_, segment->path_);
  segment->first_position_ = preamble_overhead + content.size();
  Unpacker fields(content.view());
  LogState& start = segment->start_;
  start.offset = fields.get<uint64_t>();
  start.time = fields.get<Time>();
  while (!fields.done()) {
    const auto writer = fields.get<uint64_t>();
    start.sequences[writer] = fields.get<uint64_t>();
  }
  if (start.offset != first_offset) report_damage(segment->path_, "it has another segment's name");
  return segment;
}

std::shared_ptr<const Segment> Segment::open_last(FileSystem& files, const std::string& folder) {
  for (uint64_t missing = UINT64_MAX;;) {
    const uint64_t last = list_segments(files, folder).back();
    if (auto segment = open(files, folder, last)) return segment;
    if (std::exchange(missing, last) == last) report_damage(log_path(folder, last), "it cannot be opened");
  }
}

std::vector<BatchHeader> Segment::read_index(uint64_t from, size_t most) const {
  std::vector<BatchHeader> entries(most);
  const std::span bytes(reinterpret_cast<char*>(entries.data()), most * sizeof(BatchHeader));
  entries.resize(index_->read_at(from * sizeof(BatchHeader), bytes) / sizeof(BatchHeader));
  return entries;
}

BatchHeader Segment::batch(uint64_t number) const {
  const std::vector<BatchHeader> entries = read_index(number, 1);
  if (entries.empty()) report_damage(index_path_, "it is cut short");
  check_entry(entries.front());
  return entries.front();
}

void Segment::check_entry(const BatchHeader& entry) const {
  if (!entry.is_intact()) report_damage(index_path_, "an entry does not match its checksum");
}

uint64_t Segment::batch_count() const {
  return files_->status(index_path_).value_or(FileStatus()).size / sizeof(BatchHeader);
}

void Segment::read(uint64_t position, size_t size, Buffer& into) const {
  into.resize(size);
  into.resize(log_->read_at(position, {into.data(), size}));
}

std::optional<BatchHeader> whole_batch(std::string_view bytes, uint64_t position, uint64_t first_offset) {
  if (bytes.size() < sizeof(BatchHeader)) return std::nullopt;
  const auto header = load<BatchHeader>(bytes.data());
  bytes.remove_prefix(sizeof header);
  const bool is_whole = header.is_intact() && header.position == position && header.first_offset == first_offset &&
                        header.size <= bytes.size() &&
                        checksum(bytes.substr(0, header.size)) == header.messages_checksum;
  return is_whole ? std::optional(header) : std::nullopt;
}

}  // namespace penstock::hub
