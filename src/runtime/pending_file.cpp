#include "runtime/pending_file.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <random>
#include <utility>

#include "base/error.h"

namespace penstock {
namespace {

constexpr size_t write_size = size_t{32} << 10;

}  // namespace

std::string unique_suffix() {
  thread_local std::mt19937_64 random(uint64_t{std::random_device()()} << 32 | std::random_device()());
  return fmt::format("{:08x}", random() >> 32);
}

PendingFile::PendingFile(FileSystem& files, const std::string& path, unsigned permissions, std::string spill_folder,
                         const Mark& mark)
    : files_(files), names_{path, path}, spill_folder_(std::move(spill_folder)) {
  if (const std::optional<FileStatus> existing = files.status(path)) {
    if (existing->kind == FileStatus::Kind::folder)
      throw Error::failure(fmt::format("Cannot write {}: it is a folder", path));
    if (existing->kind == FileStatus::Kind::stream) {
      file_ = files.open_to_append(path);
      return;
    }
    names_.target = files.resolve(path);
    permissions &= existing->permissions | FileSystem::private_permissions;
  }
  const std::string folder = folder_of(names_.target);
  files.make_folders(folder);
  names_.temporary = fmt::format("{}{}{}{}_{:.50}", folder, name_start, mark ? mark(folder) : "", unique_suffix(),
                                 name_of(names_.target));
  under_final_name([&] { file_ = files.create(names_.temporary, permissions); });
}

PendingFile::PendingFile(FileSystem& files, Names names, uint64_t size)
    : files_(files), names_(std::move(names)), size_(size), kept_(true) {}

PendingFile::~PendingFile() {
  if (!is_stream() && !kept_) files_.remove(names_.temporary);
}

void PendingFile::under_final_name(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Error& error) {
    if (is_stream()) throw;
    throw Error::failure(absl::StrReplaceAll(error.diagnostic().message, {{names_.temporary, names_.path}}));
  }
}

File& PendingFile::open() {
  if (!file_) file_ = files_.open_to_append(names_.temporary);
  return *file_;
}

void PendingFile::write(std::string_view bytes) {
  size_ += bytes.size();
  changed_ = true;
  if (pending_.size() + bytes.size() < write_size) return pending_.append(bytes);
  flush();
  write_through(bytes);
}

void PendingFile::flush() {
  if (!pending_.empty()) write_through(pending_.view());
  pending_.clear();
}

void PendingFile::write_through(std::string_view bytes) {
  if (holding_) {
    if (!held_) held_ = files_.create_scratch(spill_folder_);
    return held_->write(bytes);
  }
  under_final_name([&] { open().write(bytes); });
}

size_t PendingFile::read_at(uint64_t offset, std::span<char> into) {
  flush();
  if (!reader_) reader_ = files_.open(names_.temporary);
  return reader_->read_at(offset, into);
}

size_t PendingFile::read(std::span<char> /*into*/) { throw std::logic_error("a pending file is read by offset"); }

void PendingFile::hold(bool held) {
  if (!is_stream() || held == holding_) return;
  flush();
  holding_ = held;
  if (const std::unique_ptr<File> waiting = std::move(held_)) {
    Buffer block;
    block.resize(write_size);
    uint64_t offset = 0;
    while (const size_t count = waiting->read_at(offset, {block.data(), block.size()})) {
      file_->write(block.view().substr(0, count));
      offset += count;
    }
  }
}

void PendingFile::rest() {
  flush();
  pending_ = {};
  if (!is_stream()) file_.reset();
}

bool PendingFile::keep() {
  flush();
  kept_ = true;
  return std::exchange(changed_, false);
}

void PendingFile::sync() {
  if (is_stream()) return;
  flush();
  under_final_name([&] { open().sync(); });
  rest();
}

void PendingFile::commit() {
  if (is_stream()) {
    hold(false);
    return flush();
  }
  files_.rename(names_.temporary, names_.target);
  kept_ = true;
}

}  // namespace penstock
