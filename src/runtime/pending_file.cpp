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

PendingFile::PendingFile(FileSystem& files, const std::string& path, unsigned permissions, std::string spill_folder)
    : files_(files), path_(path), target_(path), spill_folder_(std::move(spill_folder)) {
  if (const std::optional<FileStatus> existing = files.status(path)) {
    if (existing->kind == FileStatus::Kind::folder)
      throw Error::failure(fmt::format("Cannot write {}: it is a folder", path));
    if (existing->kind == FileStatus::Kind::stream) {
      file_ = files.open_to_append(path);
      return;
    }
    target_ = files.resolve(path);
    permissions &= existing->permissions | FileSystem::private_permissions;
  }
  files.make_folders(folder_of(target_));
  temporary_ = fmt::format("{}_tmp_{}_{:.50}", folder_of(target_), unique_suffix(), name_of(target_));
  under_final_name([&] { file_ = files.create(temporary_, permissions); });
}

PendingFile::~PendingFile() {
  if (!is_stream() && !committed_) files_.remove(temporary_);
}

void PendingFile::under_final_name(const std::function<void()>& action) const {
  try {
    action();
  } catch (const Error& error) {
    if (is_stream()) throw;
    throw Error::failure(absl::StrReplaceAll(error.diagnostic().message, {{temporary_, path_}}));
  }
}

File& PendingFile::open() {
  if (!file_) file_ = files_.open_to_append(temporary_);
  return *file_;
}

void PendingFile::write(std::string_view bytes) {
  size_ += bytes.size();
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
  if (!reader_) reader_ = files_.open(temporary_);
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
  files_.rename(temporary_, target_);
  committed_ = true;
}

}  // namespace penstock
