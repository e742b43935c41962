#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace penstock {

// A queue in one piece of memory, whose items keep the serial number that they were given. Adding or dropping items
// may move the others.
template <class T>
class Fifo {
 public:
  bool empty() const { return first_ == next(); }
  size_t size() const { return next() - first_; }
  // The serial numbers of the oldest item, and of the one to come.
  uint64_t first() const { return first_; }
  uint64_t next() const { return base_ + items_.size(); }

  T& operator[](uint64_t serial) { return items_[serial - base_]; }
  const T& operator[](uint64_t serial) const { return items_[serial - base_]; }
  const T& front() const { return (*this)[first_]; }
  auto begin() const { return items_.begin() + (first_ - base_); }
  auto end() const { return items_.end(); }

  void push(T item) { items_.push_back(std::move(item)); }
  void pop() { drop_before(first_ + 1); }
  // Past `next()`, it skips serial numbers.
  void drop_before(uint64_t serial) {
    if (serial > next()) base_ = serial - items_.size();
    first_ = serial;
    if (first_ - base_ <= size()) return;
    items_.erase(items_.begin(), begin());
    base_ = first_;
    if (items_.capacity() > kept_capacity && items_.capacity() / 8 > items_.size()) items_.shrink_to_fit();
  }

 private:
  static constexpr size_t kept_capacity = 8192;

  std::vector<T> items_;
  uint64_t base_ = 0;  // The serial number of items_[0].
  uint64_t first_ = 0;
};

}  // namespace penstock
