#include "runtime/state/journal.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "data/compare.h"
#include "runtime/state/checkpoint_file.h"

namespace penstock {
namespace {

constexpr size_t write_size = size_t{256} << 10;
constexpr size_t record_header_size = sizeof(Journal::Record) + 2 * sizeof(uint64_t);

// Seeded so that a record does not pass in another place, or as another kind.
uint64_t checksum(std::string_view bytes, Journal::Record kind, uint64_t offset) {
  return hash_bytes(bytes, offset << 8 | std::to_underlying(kind));
}

}  // namespace

std::string Journal::path_of(uint64_t generation) const { return fmt::format("{}journal-{}", folder_, generation); }

void Journal::restore(Unpacker& state, const std::function<void(Record, std::string_view)>& use) {
  saved_generation_ = generation_ = state.get<uint64_t>();
  saved_size_ = written_ = size_ = state.get<uint64_t>();
  if (size_ == 0) return;
  const std::string path = path_of(generation_);
  const std::optional<FileStatus> status = files_.status(path);
  if (!status || status->size < size_) throw damaged_state(path, status ? "is too short" : "is missing");

  const std::unique_ptr<File> file = files_.open(path);
  Buffer bytes;
  for (uint64_t offset = 0; offset < size_; offset += record_header_size + bytes.size()) {
    std::array<char, record_header_size> header{};
    file->read_at(offset, header);
    Unpacker fields({header.data(), header.size()});
    const auto kind = fields.get<Record>();
    const auto length = fields.get<uint64_t>();
    bytes.resize(std::min(length, size_ - offset));
    file->read_at(offset + record_header_size, {bytes.data(), bytes.size()});
    if (checksum(bytes.view(), kind, offset) != fields.get<uint64_t>())
      throw damaged_state(path, fmt::format("does not match its checksum at byte {}", offset));
    use(kind, bytes.view());
  }
  if (status->size > size_) files_.truncate(path, size_);
}

void Journal::append(Record kind, std::initializer_list<std::string_view> pieces) {
  const std::scoped_lock lock(mutex_);
  const size_t start = pending_.size();
  pending_.resize(start + record_header_size);
  const bool is_written_as_it_is = pieces.size() == 1 && pieces.begin()->size() >= write_size;
  for (const std::string_view piece : pieces) pending_.append(is_written_as_it_is ? "" : piece);
  const std::string_view bytes =
      is_written_as_it_is ? *pieces.begin() : pending_.view().substr(start + record_header_size);
  store(store(store(pending_.data() + start, kind), uint64_t{bytes.size()}), checksum(bytes, kind, size_));
  size_ += record_header_size + bytes.size();
  if (is_written_as_it_is || pending_.size() >= write_size) flush();
  if (is_written_as_it_is) file_->write(bytes);
}

void Journal::flush() {
  if (pending_.empty()) return;
  if (!file_ && written_ == 0) {
    files_.make_folders(folder_);
    files_.remove(path_of(generation_));
    file_ = files_.create(path_of(generation_), FileSystem::private_permissions);
  }
  if (!file_) file_ = files_.open_to_append(path_of(generation_));
  file_->write(pending_.view());
  written_ = size_;
  pending_.clear();
}

void Journal::restart() {
  if (size_ == 0) return;
  ++generation_;
  file_.reset();
  pending_.clear();
  size_ = written_ = 0;
}

Connector::Settle Journal::save(Buffer& state) {
  flush();
  state.put(generation_);
  state.put(size_);
  if (std::exchange(saved_generation_, generation_) != generation_) {
    saved_size_ = 0;
    has_old_ = true;
  }
  const uint64_t durable = std::exchange(saved_size_, size_);
  if (durable == size_) return {};
  return [this, file = file_, is_new = durable == 0] {
    file->sync();
    if (is_new) files_.sync_folder(folder_);
  };
}

void Journal::remove_old() {
  if (!std::exchange(has_old_, false) || !files_.status(folder_)) return;
  for (const std::string& path : files_.list(folder_)) {
    const std::string name = name_of(path);
    if (name != name_of(path_of(saved_generation_)) && name != name_of(path_of(generation_))) files_.remove(path);
  }
}

}  // namespace penstock
