#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/wakeup.h"
#include "connectors/hub/log_writer.h"
#include "runtime/connector.h"

namespace penstock {

// Keeps messages that cannot be asked for again in a log on disk, until the job has read them. A thread of its own
// writes them, so that whoever receives them never waits for the disk. Any thread may call it.
class Spool {
 public:
  // The log in `folder` exists. `unread` of its bytes count toward `max_size`.
  Spool(const Surroundings& surroundings, const std::string& folder, uint64_t max_size, uint64_t unread);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  // These are for the receiver. It may add a little more once the spool is full.
  void add(const Message& message);
  // Adds a message that is to be rejected.
  void add_faulty(Message message, std::string_view reason);
  // Starts writing what was added.
  void flush() { changed_.notify_all(); }
  // Returns once all that was added is on disk. Throws if it cannot be.
  void sync();
  // Whether as much waits for the job as may.
  bool is_full() const { return unread_ >= max_size_; }
  // Whether it is full, or the disk is far behind.
  bool is_busy() const;
  // Ends the job with this error.
  void fail(std::exception_ptr error);

  // These are for the reader.
  const Wakeup& wakeup() const { return wakeup_; }
  void throw_if_failed();
  void note_read(uint64_t bytes) { unread_ -= std::min<uint64_t>(bytes, unread_); }
  // The messages before this offset will not be needed again.
  void release(uint64_t offset);
  // The reason that `add_faulty` gave, if any.
  static MaybeBytes fault_of(const Message& message);

 private:
  void write_until_closed();

  const Clock& clock_;
  hub::LogWriter log_;
  uint64_t max_size_;
  std::atomic<uint64_t> unread_;
  std::atomic<uint64_t> unwritten_ = 0;
  Wakeup wakeup_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<hub::MessageBatch> pending_;
  uint64_t released_ = 0;
  bool is_closing_ = false;
  std::exception_ptr failure_;
  std::thread writer_;
};

}  // namespace penstock
