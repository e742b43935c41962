#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/file_system.h"
#include "runtime/source.h"

namespace penstock {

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

// Finds the file, offset and line of a position. One thread may add while another locates.
class FileLocator {
 public:
  // The positions of one reading of a file.
  struct Stretch {
    Position first = 0;
    Position end = 0;
    Position start = 0;  // That of offset 0.
    std::string name;
    uint8_t position_bits = 0;
    bool has_lines_to_find = false;
  };

  // It forgets the oldest stretches beyond `capacity`.
  FileLocator(FileSystem& files, size_t capacity) : files_(files), capacity_(capacity) {}

  // In the order of their positions. One that steps back replaces those that it overtakes.
  void add(Stretch stretch);
  std::optional<Origin> locate(Position position);

 private:
  FileSystem& files_;
  size_t capacity_;
  std::mutex mutex_;
  std::deque<Stretch> stretches_;

  // For the thread that locates.
  std::optional<Position> lines_of_;
  std::optional<LineFinder> lines_;
};

}  // namespace penstock
