#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/wakeup.h"
#include "server/sessions/queued_row.h"

namespace penstock::server {

// The rows on one connection, and what they imply about time. The board's mutex guards it.
class Queue {
 public:
  static constexpr size_t most_rows = 10'000;
  static constexpr size_t most_bytes = size_t{64} << 20;

  const std::deque<QueuedRow>& rows() const { return rows_; }
  uint64_t rows_gone() const { return rows_gone_; }
  size_t bytes() const { return bytes_; }
  bool is_full() const { return rows_.size() >= most_rows || bytes_ >= most_bytes; }
  bool has_work() const;  // Rows, or an end.

  void push(QueuedRow row);
  // No row earlier than this will follow.
  void push_watermark(Time time);
  // The writer has finished. Rows that follow are those of another run.
  void push_end(std::vector<std::string> names);
  // The writer has stopped or is held back, so its silence says nothing about time.
  void stall();

  // Moves rows of one partition, once all that were taken before have been passed on. True instead at an end.
  bool take(size_t most, std::vector<QueuedRow>& taken);
  void drop_rows();
  // Drops rows up to the next end, even those that have yet to come.
  void skip_to_end();

  // Folded names.
  std::string writer;
  std::string port;
  std::string reader;
  bool is_live = false;
  bool is_ahead_of_mask = false;

  Wakeup wakeup;                      // Readable when something was pushed.
  Time watermark = 0;                 // The last one taken.
  std::vector<std::string> header;    // Of the last end taken.
  std::vector<Partition> partitions;  // As the writer last saw its input's.
  bool is_quiet = false;              // Its input would not hold back a job's watermark.

  // A reference table is read again whenever its reader starts, so it stays here.
  std::vector<QueuedRow> table;
  bool table_is_whole = false;

 private:
  struct Mark {
    uint64_t rows_before = 0;
    Time watermark = 0;
    bool is_end = false;
    std::vector<std::string> header;
  };

  void announce();
  QueuedRow pop();

  std::deque<QueuedRow> rows_;
  std::deque<Mark> marks_;
  uint64_t rows_gone_ = 0;
  size_t bytes_ = 0;
  bool skips_ = false;
};

// What the threads of a test session share.
struct Board {
  std::mutex mutex;
  std::condition_variable changed;
  Wakeup needs_tending;  // A stage may have to be started, or has ended.

  std::map<std::pair<std::string, std::string>, std::shared_ptr<Queue>> queues;  // By folded `from` and reader.
  std::map<std::string, std::string> waits_for;  // The stage at the other end of a full or empty queue.

  // Whether the stage waits for others that in turn wait for it.
  bool is_deadlocked(const std::string& stage) const;
};

}  // namespace penstock::server
