#pragma once

#include <string>
#include <vector>

#include "base/file_system.h"
#include "connectors/file/file_source.h"

namespace penstock {

struct InputFile {
  std::string path;
  const Format* format = nullptr;
  FileStatus status;
  Compression compression = Compression::none;

  // Read from start to end, as opposed to in pieces at once. Files that the kernel makes up have a size of 0.
  bool is_stream() const { return status.kind == FileStatus::Kind::stream || status.size == 0; }
  std::string name() const { return path == FileSystem::standard_stream ? "standard input" : path; }
};

// The files that an input stands for, in order. Throws if its path names nothing, or a file of no known format.
std::vector<InputFile> find_input_files(const FileSourceConfig& config, FileSystem& files);

// Tells the lines of a file's bytes by reading it again, so that decoding need not count them. For one thread.
class LineFinder {
 public:
  explicit LineFinder(std::unique_ptr<File> file) : file_(std::move(file)) {}
  uint64_t line_at(uint64_t offset);

 private:
  static constexpr size_t block_size = size_t{32} << 10;

  void load_block(size_t index);

  std::unique_ptr<File> file_;
  std::vector<uint64_t> first_lines_ = {1};  // Of each block so far.
  Buffer block_;
  size_t block_index_ = SIZE_MAX;
  size_t counted_bytes_ = 0;  // Of the loaded block.
  uint64_t counted_lines_ = 0;
};

}  // namespace penstock
