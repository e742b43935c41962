#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "connectors/hub/message_batch.h"
#include "connectors/hub/segment.h"

namespace penstock::hub {

// What a log keeps. Whole segments are removed, so it keeps somewhat more. 0 is no limit.
struct Retention {
  Duration age = 0;
  uint64_t size = 0;

  bool operator==(const Retention&) const = default;
};

// Appends to a durable log of messages in a folder. Any number of writers and readers, in any processes, may use one
// log at once; each is for one thread at a time. Every call first mends what a crash has left at the log's end.
class LogWriter {
 public:
  // Makes an empty log, unless there is one. `folder` ends in a slash.
  static void create(FileSystem& files, const std::string& folder);
  // For readers. One that may not write to the folder leaves it to the next writer, and until then sees less.
  static void mend_if_needed(FileSystem& files, const std::string& folder);

  LogWriter(FileSystem& files, std::string folder, Retention retention = {});

  // Returns the next offset, once the messages are on disk and readers can see them. They get the time `now`, or the
  // log's latest if that is later. If `writer` is not 0, batches whose sequence it has reached are left out, however
  // long ago that was.
  uint64_t append(std::span<const MessageBatch> batches, Time now, uint64_t writer = 0);
  // The sequence of a writer's last batch, or 0.
  uint64_t sequence_of(uint64_t writer);

  // Removes the segments that are past retention. `append` does so too, whenever it starts one.
  void trim(Time now);
  // Removes the segments that hold only messages before this offset, but never the last.
  void drop_before(uint64_t offset);
  void set_retention(Retention retention) { retention_ = retention; }

 private:
  // Takes the lock, and learns what others have written.
  std::unique_ptr<FileLock> take_turn();
  void enter(std::shared_ptr<const Segment> segment);
  // Returns false if the index or the log goes on past the last sound entry.
  bool follow_index();
  void mend();
  void pass(const BatchHeader& batch);
  bool segment_is_full(Time now) const;
  void start_segment();
  // Returns how many of the batches it dealt with.
  size_t fill_segment(std::span<const MessageBatch> batches, Time now, uint64_t writer);
  void remove_expired(Time now);
  void remove_segment(uint64_t first_offset);

  FileSystem& files_;
  std::string folder_;
  Retention retention_;

  // The last segment, as far as it is known.
  std::shared_ptr<const Segment> segment_;
  LogState state_;
  uint64_t batches_ = 0;
  uint64_t position_ = 0;
  uint64_t indexed_position_ = 0;  // Up to which some intact entry says that batches were on disk.
  Time first_time_ = 0;
  std::unique_ptr<File> log_;  // These two are opened to write.
  std::unique_ptr<File> index_;
};

}  // namespace penstock::hub
