#include "base/buffer.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>

namespace penstock {
namespace {

// ThreadSanitizer does not follow mremap, and AddressSanitizer guards only the heap.
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
constexpr size_t mapped_from = SIZE_MAX;
#else
constexpr size_t mapped_from = size_t{4} << 20;
#endif

}  // namespace

Buffer::~Buffer() {
  if (capacity_ >= mapped_from) {
    ::munmap(data_, capacity_);
  } else {
    std::free(data_);
  }
}

void Buffer::grow(size_t needed) {
  size_t capacity = std::max(needed, capacity_ * 2);
  void* grown = nullptr;
  if (capacity < mapped_from) {
    grown = std::realloc(data_, capacity);
    if (grown == nullptr) throw std::bad_alloc();
  } else {
    capacity = std::bit_ceil(capacity);
    const bool was_mapped = capacity_ >= mapped_from;
    grown = was_mapped ? ::mremap(data_, capacity_, capacity, MREMAP_MAYMOVE)
                       : ::mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (grown == MAP_FAILED) throw std::bad_alloc();
    ::madvise(grown, capacity, MADV_HUGEPAGE);
    if (!was_mapped && data_ != nullptr) {
      std::memcpy(grown, data_, size_);
      std::free(data_);
    }
  }
  data_ = static_cast<char*>(grown);
  capacity_ = capacity;
}

}  // namespace penstock
