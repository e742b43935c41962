#pragma once

#include <cstddef>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>

namespace penstock {

// Buffers and arenas keep this many spare bytes after their content, so that vector code may read and write past the
// end of a text instead of handling its tail apart.
inline constexpr size_t padding = 64;

template <class T>
T load(const char* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// Returns the end of what it wrote.
template <class T>
char* store(char* to, const T& value) {
  static_assert(std::is_trivially_copyable_v<T>);
  std::memcpy(to, &value, sizeof value);
  return to + sizeof value;
}

// Copies padded bytes to a padded place, and returns the end of the copy.
inline char* copy_padded(char* to, std::string_view from) {
  if (from.size() <= 32) {
    std::memcpy(to, from.data(), 32);
  } else {
    std::memcpy(to, from.data(), from.size());
  }
  return to + from.size();
}

// Growable, padded bytes. Large ones live in huge pages and grow without copying.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::string_view bytes) { append(bytes); }
  Buffer(const Buffer& other) { append(other.view()); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  char* data() { return data_; }
  const char* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::string_view view() const { return {data_, size_}; }

  // Makes room for `count` more bytes and returns where they go. `commit` then takes the end of what was written.
  char* room(size_t count) {
    if (size_ + count + padding > capacity_) [[unlikely]]
      grow(size_ + count + padding);
    return data_ + size_;
  }
  void commit(const char* end) { size_ = static_cast<size_t>(end - data_); }

  void append(std::string_view bytes) {
    char* to = room(bytes.size());
    if (!bytes.empty()) std::memcpy(to, bytes.data(), bytes.size());
    size_ += bytes.size();
  }
  // Appends the bytes of a number or other plain value.
  template <class T>
  void put(const T& value) {
    commit(store(room(sizeof value), value));
  }

  // New bytes are left as they were found.
  void resize(size_t size) {
    if (size >= size_) room(size - size_);
    size_ = size;
  }
  void clear() { size_ = 0; }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(size_t needed);

  char* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace penstock
