#include "connectors/spool/spool.h"

#include <utility>

namespace penstock {
namespace {

constexpr uint64_t max_unwritten = uint64_t{16} << 20;
// No sender can give a header this name, which is not UTF-8.
constexpr std::string_view fault_header = "\xFF";

}  // namespace

Spool::Spool(const Surroundings& surroundings, const std::string& folder, uint64_t max_size, uint64_t unread)
    : clock_(surroundings.clock),
      log_(surroundings.files, folder),
      max_size_(max_size),
      unread_(unread),
      writer_([this] { write_until_closed(); }) {}

Spool::~Spool() {
  std::unique_lock lock(mutex_);
  is_closing_ = true;
  lock.unlock();
  changed_.notify_all();
  writer_.join();
}

void Spool::add(const Message& message) {
  const std::scoped_lock lock(mutex_);
  if (pending_.empty() || pending_.back().is_full()) pending_.emplace_back();
  hub::MessageBatch& batch = pending_.back();
  const size_t before = batch.bytes.size();
  batch.add(message);
  unread_ += batch.bytes.size() - before;
  unwritten_ += batch.bytes.size() - before;
}

void Spool::add_faulty(Message message, std::string_view reason) {
  Buffer headers;
  append_header(headers, {fault_header, reason});
  message.headers = headers.view();
  add(message);
}

MaybeBytes Spool::fault_of(const Message& message) {
  if (message.headers.empty()) return std::nullopt;
  const MessageHeader first = *headers_of(message.headers);
  return first.name == fault_header ? first.value : std::nullopt;
}

void Spool::sync() {
  flush();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return unwritten_ == 0 || failure_; });
  if (unwritten_ > 0) std::rethrow_exception(failure_);
}

bool Spool::is_busy() const { return is_full() || unwritten_ >= max_unwritten; }

void Spool::fail(std::exception_ptr error) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::move(error);
  changed_.notify_all();
  wakeup_.signal();
}

void Spool::throw_if_failed() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void Spool::release(uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  released_ = offset;
  changed_.notify_all();
}

void Spool::write_until_closed() try {
  uint64_t dropped = 0;
  for (std::unique_lock lock(mutex_);; lock.lock()) {
    changed_.wait(lock, [&] { return !pending_.empty() || released_ != dropped || is_closing_; });
    if (pending_.empty() && released_ == dropped) return;
    const std::vector<hub::MessageBatch> batches = std::exchange(pending_, {});
    const uint64_t released = released_;
    lock.unlock();
    if (!batches.empty()) {
      log_.append(batches, clock_.now());
      wakeup_.signal();
      const std::scoped_lock written(mutex_);
      for (const hub::MessageBatch& batch : batches) unwritten_ -= batch.bytes.size();
      changed_.notify_all();
    }
    if (std::exchange(dropped, released) != released) log_.drop_before(released);
  }
} catch (...) {
  fail(std::current_exception());
}

}  // namespace penstock
