#include "formats/csv/regular_rows.h"

// Highway includes this file once for each instruction set: the baseline, AVX2 and AVX-512.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/regular_rows.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace penstock::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t window = 64;

// A bit for each of the 64 bytes at `at` that is `wanted`.
HWY_INLINE uint64_t find(const char* at, char wanted) {
  const hn::CappedTag<uint8_t, window> tag;
  uint64_t found = 0;
  HWY_UNROLL(4)
  for (size_t i = 0; i < window; i += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, reinterpret_cast<const uint8_t*>(at + i));
    found |= hn::BitsFromMask(tag, hn::Eq(bytes, hn::Set(tag, static_cast<uint8_t>(wanted)))) << i;
  }
  return found;
}

// Each bit becomes the parity of those up to it.
HWY_INLINE uint64_t running_parity(uint64_t bits) {
  HWY_UNROLL(6)
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

// Classifies one window of text after another. The text's end counts as a line feed.
class Windows {
 public:
  HWY_INLINE Windows(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  // Outside quotes.
  uint64_t delimiters = 0;
  uint64_t line_ends = 0;
  uint64_t faults = 0;

  HWY_INLINE void classify(size_t offset) {
    const char* at = text_.data() + offset;
    const size_t left = text_.size() - offset;
    const uint64_t text_end = left < window ? uint64_t{1} << left : 0;
    const uint64_t within = text_end - 1;
    delimiters = find(at, delimiter_) & within;
    line_ends = (find(at, '\n') & within) | text_end;
    const uint64_t quotes = find(at, '"') & within;
    const uint64_t marks = delimiters | line_ends | quotes;

    const uint64_t quoted = running_parity(quotes) ^ still_quoted_;
    const uint64_t closing = quotes & ~quoted;
    const uint64_t after_closing = closing << 1 | last_closed_;
    const uint64_t returns = after_closing & find(at, '\r') & within;
    faults = (quotes & quoted & ~(marks << 1 | last_marked_)) | (after_closing & ~marks & ~returns) |
             ((returns << 1 | last_returned_) & ~line_ends) | (text_end & quoted);
    still_quoted_ = static_cast<uint64_t>(static_cast<int64_t>(quoted) >> 63);
    last_marked_ = marks >> 63;
    last_closed_ = closing >> 63;
    last_returned_ = returns >> 63;
    delimiters &= ~quoted;
    line_ends &= ~quoted;
  }

 private:
  std::string_view text_;
  char delimiter_;
  // What the last byte of the window before was.
  uint64_t still_quoted_ = 0;
  uint64_t last_marked_ = 1;
  uint64_t last_closed_ = 0;
  uint64_t last_returned_ = 0;
};

size_t split_row(std::string_view text, char delimiter, uint32_t* ends, size_t room) {
  Windows windows(text, delimiter);
  size_t count = 0;
  for (size_t offset = 0;; offset += window) {
    windows.classify(offset);
    const uint64_t in_row = windows.line_ends ^ (windows.line_ends - 1);
    if ((windows.faults & in_row) != 0) return 0;
    uint64_t cuts = (windows.delimiters | windows.line_ends) & in_row;
    uint32_t* out = ends + count;
    count += hwy::PopCount(cuts);
    // Eight at a time whether or not there are so many, which spares a branch that cannot be predicted.
    for (bool more = true; more; more = cuts != 0) {
      HWY_UNROLL(8)
      for (int i = 0; i < 8; ++i, cuts &= cuts - 1) {
        *out++ = static_cast<uint32_t>(offset + hwy::Num0BitsBelowLS1Bit_Nonzero64(cuts | uint64_t{1} << 63));
      }
    }
    if (count > room) return 0;
    if (windows.line_ends != 0) return count;
  }
}

size_t rows_size(std::string_view text, char delimiter) {
  Windows windows(text, delimiter);
  size_t size = 0;
  for (size_t offset = 0; offset < text.size() && windows.faults == 0; offset += window) {
    windows.classify(offset);
    uint64_t ends = windows.line_ends & ~windows.faults & (windows.faults - 1);
    if (text.size() - offset < window) ends &= (uint64_t{1} << (text.size() - offset)) - 1;
    if (ends != 0) size = offset + window - hwy::Num0BitsAboveMS1Bit_Nonzero64(ends);
  }
  return size;
}

}  // namespace
}  // namespace penstock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock {

HWY_EXPORT(split_row);
HWY_EXPORT(rows_size);

size_t split_regular_row(std::string_view text, char delimiter, uint32_t* ends, size_t room) {
  return HWY_DYNAMIC_DISPATCH(split_row)(text, delimiter, ends, room);
}

size_t regular_rows_size(std::string_view text, char delimiter) {
  return HWY_DYNAMIC_DISPATCH(rows_size)(text, delimiter);
}

}  // namespace penstock
#endif
