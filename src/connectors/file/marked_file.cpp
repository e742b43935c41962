#include "connectors/file/marked_file.h"

#include <xxhash.h>

#include <algorithm>
#include <array>

namespace penstock {

MarkedFile::MarkedFile(std::unique_ptr<File> file, const Marks& marks)
    : file_(std::move(file)), hole_(marks.hole), seen_(marks.seen) {
  if (seen_ == 0) return;
  load_ends();
  const Marks found = this->marks();
  is_rewritten_ = found.head != marks.head || found.tail != marks.tail;
}

Marks MarkedFile::marks() const {
  return {hole_, seen_, XXH3_64bits(head_.data(), head_.size()), XXH3_64bits(tail_.data(), tail_.size())};
}

std::string MarkedFile::bytes_at(uint64_t offset, size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(file_->read_at(hole_ + offset, bytes));
  return bytes;
}

void MarkedFile::load_ends() {
  const size_t size = std::min<uint64_t>(seen_, Marks::span);
  head_ = bytes_at(0, size);
  tail_ = bytes_at(seen_ - size, size);
}

void MarkedFile::look() {
  std::array<char, Marks::span> start{};
  read_at(0, start);
}

bool MarkedFile::has_unseen_bytes() { return !bytes_at(seen_, 1).empty(); }

void MarkedFile::pass_hole() {
  hole_ = 0;
  // Text in UTF-32 may start with three.
  if (bytes_at(0, 4) != std::string(4, '\0')) return;
  for (std::string bytes; !(bytes = bytes_at(0, size_t{256} << 10)).empty(); hole_ += bytes.size()) {
    if (const size_t first = bytes.find_first_not_of('\0'); first != std::string::npos) {
      hole_ += first;
      return;
    }
  }
}

size_t MarkedFile::read_at(uint64_t offset, std::span<char> into) {
  if (is_rewritten_) return 0;
  if (seen_ == 0) pass_hole();
  const size_t count = file_->read_at(hole_ + offset, into);
  // Checked afterwards, since the file may be truncated and filled again at any moment.
  is_rewritten_ = bytes_at(0, head_.size()) != head_ ||
                  (seen_ > head_.size() && bytes_at(seen_ - tail_.size(), tail_.size()) != tail_);
  if (is_rewritten_) return 0;
  if (count == 0 || offset + count <= seen_) return count;
  const uint64_t before = std::exchange(seen_, offset + count);
  if (offset > before) {
    load_ends();
    return count;
  }
  const std::string_view fresh = std::string_view(into.data(), count).substr(before - offset);
  head_ += fresh.substr(0, Marks::span - head_.size());
  tail_ += fresh.substr(fresh.size() - std::min(fresh.size(), Marks::span));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), Marks::span));
  return count;
}

}  // namespace penstock
