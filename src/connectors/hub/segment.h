#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/hub/stored.h"

// A partition's log is a folder of segments. Each is a `.log` file of batches, and an `.index` file that repeats their
// headers. A header is added to the index only once its batch is on disk, and readers go by the index: so they need no
// lock, and never see what a power cut could take back.
namespace penstock::hub {

struct BatchHeader {
  uint64_t first_offset = 0;
  uint64_t position = 0;  // Of this header in the `.log` file.
  Time time = 0;          // Of all its messages. It never decreases along a log.
  uint64_t writer = 0;
  uint64_t sequence = 0;
  uint32_t count = 0;
  uint32_t size = 0;  // Of the messages, which follow.
  uint64_t messages_checksum = 0;
  uint64_t own_checksum = 0;

  uint64_t expected_checksum() const {
    return checksum({reinterpret_cast<const char*>(this), offsetof(BatchHeader, own_checksum)});
  }
  bool is_intact() const { return own_checksum == expected_checksum(); }
  uint64_t end_offset() const { return first_offset + count; }
  uint64_t end_position() const { return position + sizeof(BatchHeader) + size; }
};
static_assert(sizeof(BatchHeader) == 64);

// How a log stands after some batch. A segment starts with one, so that it outlasts the segments before.
struct LogState {
  uint64_t offset = 0;  // Of the next message.
  Time time = 0;
  std::map<uint64_t, uint64_t> sequences;  // Each writer's last.

  void pass(const BatchHeader& batch);
};

// `folder` ends in a slash.
std::string log_path(const std::string& folder, uint64_t first_offset);
std::string index_path(const std::string& folder, uint64_t first_offset);
// The first offsets of a log's segments, ascending. Throws if there are none.
std::vector<uint64_t> list_segments(FileSystem& files, const std::string& folder);

// A segment that is open for reading, which it stays even if it is removed. Any thread may use it.
class Segment {
 public:
  static void create(FileSystem& files, const std::string& folder, const LogState& start);
  // Null if there is none.
  static std::shared_ptr<const Segment> open(FileSystem& files, const std::string& folder, uint64_t first_offset);
  static std::shared_ptr<const Segment> open_last(FileSystem& files, const std::string& folder);

  const std::string& path() const { return path_; }
  const LogState& start() const { return start_; }
  uint64_t first_position() const { return first_position_; }

  // These read the index. The first does not check what it finds; the others throw if that is damaged.
  std::vector<BatchHeader> read_index(uint64_t from, size_t most) const;
  BatchHeader batch(uint64_t number) const;
  void check_entry(const BatchHeader& entry) const;
  // As of now; 0 once the segment is removed.
  uint64_t batch_count() const;

  // Replaces the buffer's content. It is shorter than `size` if the file is.
  void read(uint64_t position, size_t size, Buffer& into) const;

 private:
  FileSystem* files_ = nullptr;
  std::string path_;
  std::string index_path_;
  std::unique_ptr<File> log_;
  std::unique_ptr<File> index_;
  LogState start_;
  uint64_t first_position_ = 0;
};

// The header that `bytes` start with, if it is that of the batch expected here, and the batch is whole and intact.
std::optional<BatchHeader> whole_batch(std::string_view bytes, uint64_t position, uint64_t first_offset);

}  // namespace penstock::hub
