#pragma once

#include <array>
#include <cstdint>
#include <new>
#include <string_view>

#include "base/arena.h"

// The unit of keyed state: a key and its owner's payload in one block, which never moves.
namespace penstock {

struct Key {
  std::string_view bytes;
  uint32_t hash = 0;  // Of the bytes alone.
};

// Followed in memory by its key, which is padded, and then by its payload.
struct Entry {
  static constexpr size_t alignment = 8;
  static constexpr size_t aligned(size_t size) { return (size + alignment - 1) & ~(alignment - 1); }

  Entry* older = nullptr;
  Entry* newer = nullptr;
  int64_t tag = 0;  // Tells apart entries of one key, as a window's end does.
  uint32_t hash = 0;
  uint32_t key_size = 0;

  Key key() const { return {{reinterpret_cast<const char*>(this + 1), key_size}, hash}; }
  char* payload() { return reinterpret_cast<char*>(this + 1) + aligned(key_size); }
  template <class T>
  T& as() {
    static_assert(alignof(T) <= alignment);
    return *std::launder(reinterpret_cast<T*>(payload()));
  }
};

// Links entries that it does not own. An entry is on at most one list.
class EntryList {
 public:
  // A loop may remove the entry that it is at.
  class Iterator {
   public:
    explicit Iterator(Entry* entry) : entry_(entry), next_(entry != nullptr ? entry->newer : nullptr) {}
    Entry* operator*() const { return entry_; }
    void operator++() { *this = Iterator(next_); }
    bool operator==(std::nullptr_t) const { return entry_ == nullptr; }

   private:
    Entry* entry_;
    Entry* next_;
  };

  Iterator begin() const { return Iterator(oldest_); }
  static std::nullptr_t end() { return nullptr; }
  bool empty() const { return size_ == 0; }
  uint64_t size() const { return size_; }
  Entry* oldest() const { return oldest_; }
  Entry* newest() const { return newest_; }

  void push(Entry* entry) {
    entry->older = newest_;
    entry->newer = nullptr;
    (newest_ != nullptr ? newest_->newer : oldest_) = entry;
    newest_ = entry;
    ++size_;
  }
  void remove(Entry* entry) {
    (entry->older != nullptr ? entry->older->newer : oldest_) = entry->newer;
    (entry->newer != nullptr ? entry->newer->older : newest_) = entry->older;
    --size_;
  }
  Entry* pop() {
    Entry* entry = oldest_;
    remove(entry);
    return entry;
  }

 private:
  Entry* oldest_ = nullptr;
  Entry* newest_ = nullptr;
  uint64_t size_ = 0;
};

// Makes entries with payloads of one size, and uses their memory again. It neither constructs nor destroys a payload.
class EntryPool {
 public:
  explicit EntryPool(size_t payload_size = 0) : payload_size_(Entry::aligned(payload_size)) {}

  Entry* make(Key key, int64_t tag = 0);
  void release(Entry* entry);
  size_t bytes_in_use() const { return in_use_; }

 private:
  struct SizeClass {
    size_t index;
    size_t size;
  };
  SizeClass size_class(size_t key_size) const;

  size_t payload_size_;
  size_t in_use_ = 0;
  size_t reserved_ = 0;
  Arena arena_;
  std::array<Entry*, 48> free_{};
};

}  // namespace penstock
