#pragma once

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/buffer.h"

namespace penstock {

// Padded memory that is freed all at once, and then used again. For one thread.
class Arena {
 public:
  // Uninitialised room for `count` objects, valid until `reset`.
  template <class T = char>
  T* allocate(size_t count) {
    static_assert(std::is_trivially_destructible_v<T> && alignof(T) <= alignment);
    const size_t size = (count * sizeof(T) + alignment - 1) & ~(alignment - 1);
    if (size >= static_cast<size_t>(end_ - next_)) [[unlikely]]
      next_block(size);
    next_ += size;
    return reinterpret_cast<T*>(next_ - size);
  }

  std::string_view copy(std::string_view bytes) {
    char* to = allocate(bytes.size());
    bytes.copy(to, bytes.size());
    return {to, bytes.size()};
  }

  void reset() {
    blocks_in_use_ = 0;
    next_ = end_ = nullptr;
  }

 private:
  static constexpr size_t alignment = 8;

  void next_block(size_t size);

  std::vector<Buffer> blocks_;
  size_t blocks_in_use_ = 0;
  char* next_ = nullptr;
  char* end_ = nullptr;
};

}  // namespace penstock
