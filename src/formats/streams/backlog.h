#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <mutex>
#include <vector>

#include "base/buffer.h"

// Compression is too slow for the one thread at a time that may write to an output. So that thread only cuts the
// output into blocks, any thread encodes them, and they are written in order once they are done.
namespace penstock {

// It owns all that it needs, since its file may be given up while it is being encoded.
class Block {
 public:
  virtual ~Block() = default;

  Buffer plain;  // Gone once it is encoded.
  Buffer encoded;

 protected:
  virtual void encode() = 0;

 private:
  friend class Backlog;
  friend class BlockQueue;

  std::once_flag once_;
  std::atomic<bool> done_ = false;
  std::exception_ptr failure_;
  size_t plain_size_ = 0;
};

// The blocks of all of one output's files that no thread has taken yet. Thread-safe.
class Backlog {
 public:
  // Encodes blocks until none is left.
  void work();

 private:
  friend class BlockQueue;

  // Waits if another thread is at it.
  void encode(Block& block);
  Buffer take_spare(std::vector<Buffer>& spares);
  void keep_spare(Buffer buffer, std::vector<Buffer>& spares);

  std::mutex mutex_;
  std::deque<std::weak_ptr<Block>> waiting_;
  std::vector<Buffer> plain_spares_;
  std::vector<Buffer> encoded_spares_;
  std::atomic<size_t> open_files_ = 0;
};

// One file's blocks, in order. For one thread at a time.
class BlockQueue {
 public:
  BlockQueue(Backlog& backlog, size_t block_size);
  BlockQueue(const BlockQueue&) = delete;
  BlockQueue& operator=(const BlockQueue&) = delete;
  ~BlockQueue();

  // The bytes of the next block.
  Buffer& filling() { return filling_; }
  // How many more it takes. Blocks are smaller when many files are open, which bounds memory.
  size_t room() const;
  // Moves those bytes to `block`, and queues it.
  void push(std::shared_ptr<Block> block);

  // Gives `write` the blocks that are done, or with `all` every one. Throws what their encoding threw.
  template <class Write>
  void drain(bool all, Write write) {
    while (const std::shared_ptr<Block> block = pop(all)) {
      write(*block);
      backlog_.keep_spare(std::move(block->encoded), backlog_.encoded_spares_);
    }
  }

 private:
  std::shared_ptr<Block> pop(bool wait);

  Backlog& backlog_;
  size_t block_size_;
  Buffer filling_;
  std::deque<std::shared_ptr<Block>> queued_;
  size_t queued_bytes_ = 0;
};

}  // namespace penstock
