#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/file/growing_file.h"
#include "connectors/file/input_files.h"
#include "connectors/file/marked_file.h"

namespace penstock {

// What the files of one input share. It outlives them.
struct Following {
  static constexpr size_t max_open_files = 256;

  const FileSourceConfig& config;
  FileScan& scan;
  size_t open_files = 0;
};

// One of the files that a followed name has stood for, wherever it lies now.
class FollowedFile {
 public:
  // A position is a slot, and an offset of this many bits.
  static constexpr int offset_bits = 40;
  static constexpr uint64_t slots = uint64_t{1} << (position_offset_bits - offset_bits);

  // Stored as it lies in memory.
  struct Record {
    uint64_t number = 0;  // In the order in which the input found its files.
    Time horizon = 0;     // Rotated files of its name that are older than this are not to be read.
    uint64_t inode = 0;
    uint64_t size = 0;
    Time modified = 0;
    Time copied = 0;  // The time of its newest copy that is not read.
    Marks marks;
    uint64_t offset = 0;
    uint64_t line = 1;
    bool is_gone = false;
    bool has_unread = true;
    bool has_unfinished = false;
    uint8_t unused[5] = {};
  };

  // `name` is the path that is followed.
  FollowedFile(Following& following, const InputFile& name, std::string path, const Record& record, std::string learnt);
  FollowedFile(const FollowedFile&) = delete;
  FollowedFile& operator=(const FollowedFile&) = delete;
  ~FollowedFile() { close(); }

  // Both as of the last `take_stock`, as far as they concern reading.
  const Record& record() const { return record_; }
  const std::string& learnt() const { return learnt_; }
  void take_stock();
  // Whether the record has changed since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }
  const std::string& path() const { return path_; }
  uint64_t slot() const { return record_.number % slots; }

  // Sets all of the piece but its partition. False if there is no whole record for now. `before` is what was learnt
  // from the file before it.
  bool next(GrowingPiece& piece, const std::string& before);
  void wake();
  // Has `next` take an unfinished last record as it is.
  void finish();
  // Takes note of its status, and if that has changed, finds out whether it was rewritten. False if it was not there to
  // be checked.
  bool see(const FileStatus& status);
  void rename(std::string path);
  // Goes on in a file that has the same bytes, or the first of them, as its marks say.
  void move_to(const InputFile& copy, const Marks& marks);
  void note_copy(Time modified);
  void give_up();
  void raise_horizon(Time horizon);
  void close();

  bool is_open() const { return file_.has_value(); }
  bool has_started() const { return reading_ ? !reading_->is_at_start() : record_.offset > 0; }
  bool is_rewritten() const { return is_rewritten_; }
  bool has_failed() const { return !problem_.empty(); }
  bool has_unseen_bytes() { return file_ && file_->has_unseen_bytes(); }
  Duration quiet_for() const { return monotonic_ticks() - last_growth_; }
  // Whether a file that starts thus, or is no more than that, could be a copy of this one.
  bool starts_with(const MarkedFile& other);

  // Its path leads to it no more, but it is still open.
  bool is_unlinked = false;

 private:
  bool open();
  bool start_reading(const std::string& before);
  bool choose_header(const std::string& before);
  bool read(GrowingPiece& piece);
  void fail(const Error& error);

  Following& following_;
  FileLabel label_;
  std::string path_;
  Record record_;
  std::string learnt_;
  std::optional<MarkedFile> file_;
  std::optional<GrowingFile> reading_;
  std::string head_;  // Empty unless it has been open in this run.
  Duration last_growth_ = monotonic_ticks();
  Duration retry_at_ = 0;
  std::string problem_;
  bool is_finishing_ = false;
  bool is_rewritten_ = false;
  bool is_checked_ = false;
  bool is_waking_ = false;
  bool has_changed_ = false;
};

// A file's bytes, decompressed if its name says so, and then no more than about `limit`.
std::unique_ptr<File> open_content(const std::string& path, uint64_t limit, Surroundings& surroundings);

}  // namespace penstock
