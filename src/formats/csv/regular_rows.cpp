#include "formats/csv/regular_rows.h"

#include <algorithm>
#include <utility>

// Highway includes this file once for each instruction set: the baseline, AVX2 and AVX-512.
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3 | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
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
#if HWY_TARGET <= HWY_AVX2
  const hn::Full128<uint64_t> tag;
  return hn::GetLane(hn::CLMulLower(hn::Set(tag, bits), hn::Set(tag, ~uint64_t{0})));
#else
  HWY_UNROLL(6)
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
#endif
}

// Stores `offset` plus the index of each set bit. It stores some at a time whether or not there are so many, which
// spares a branch that cannot be predicted.
HWY_INLINE void store_indexes(uint64_t bits, uint32_t offset, uint32_t* out) {
#if HWY_TARGET <= HWY_AVX3_DL
  const hn::ScalableTag<uint8_t> bytes;
  const hn::ScalableTag<uint32_t> words;
  const hn::Rebind<uint8_t, decltype(words)> quarter;
  auto indexes = hn::Compress(hn::Iota(bytes, 0), hn::LoadMaskBits(bytes, reinterpret_cast<const uint8_t*>(&bits)));
  for (const uint32_t* end = out + hwy::PopCount(bits);; indexes = hn::SlideDownBlocks<1>(bytes, indexes)) {
    hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ResizeBitCast(quarter, indexes)), hn::Set(words, offset)), words, out);
    if ((out += hn::Lanes(words)) >= end) return;
  }
#else
  for (bool more = true; more; more = bits != 0) {
    HWY_UNROLL(8)
    for (int i = 0; i < 8; ++i, bits &= bits - 1) {
      *out++ = offset + static_cast<uint32_t>(hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | uint64_t{1} << 63));
    }
  }
#endif
}

// Classifies one window of text after another. The text's end counts as a line feed.
class Windows {
 public:
  HWY_INLINE Windows(std::string_view text, char delimiter) : text_(text), delimiter_(delimiter) {}

  // Outside quotes.
  uint64_t delimiters = 0;
  uint64_t line_ends = 0;
  uint64_t faults = 0;

  // Without `Quotes` every quote is a fault.
  template <bool Quotes>
  HWY_INLINE void classify(size_t offset) {
    const char* at = text_.data() + offset;
    delimiters = find(at, delimiter_);
    line_ends = find(at, '\n');
    uint64_t quotes = find(at, '"');
    uint64_t text_end = 0;
    if (text_.size() - offset < window) {
      text_end = uint64_t{1} << (text_.size() - offset);
      delimiters &= text_end - 1;
      quotes &= text_end - 1;
      line_ends = (line_ends & (text_end - 1)) | text_end;
    }
    faults = quotes;
    if constexpr (!Quotes) return;

    const uint64_t marks = delimiters | line_ends | quotes;
    const uint64_t quoted = running_parity(quotes) ^ still_quoted_;
    const uint64_t closing = quotes & ~quoted;
    const uint64_t after_closing = closing << 1 | last_closed_;
    const uint64_t returns = after_closing & find(at, '\r') & ~text_end;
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

template <bool Quotes>
HWY_INLINE RegularRow split(std::string_view text, char delimiter, uint32_t* ends, size_t room) {
  Windows windows(text, delimiter);
  size_t count = 0;
  for (uint32_t offset = 0;; offset += window) {
    windows.classify<Quotes>(offset);
    const uint64_t in_row = windows.line_ends ^ (windows.line_ends - 1);
    const uint64_t cuts = (windows.delimiters | windows.line_ends) & in_row;
    store_indexes(cuts, offset, ends + count);
    count += hwy::PopCount(cuts);
    if ((windows.faults & in_row) != 0 || count > room) return {};
    if (windows.line_ends != 0) return {count, offset + hwy::Num0BitsBelowLS1Bit_Nonzero64(windows.line_ends)};
  }
}

RegularRow split_unquoted(std::string_view text, char delimiter, uint32_t* ends, size_t room) {
  return split<false>(text, delimiter, ends, room);
}

RegularRow split_quoted(std::string_view text, char delimiter, uint32_t* ends, size_t room) {
  return split<true>(text, delimiter, ends, room);
}

size_t rows_size(std::string_view text, char delimiter) {
  Windows windows(text, delimiter);
  size_t size = 0;
  for (size_t offset = 0; offset < text.size() && windows.faults == 0; offset += window) {
    windows.classify<true>(offset);
    const uint64_t ends = windows.line_ends & ~windows.faults & (windows.faults - 1);
    const size_t last_end = offset + window - hwy::Num0BitsAboveMS1Bit_Nonzero64(ends | 1);
    size = std::max(size, last_end * size_t{ends != 0});
  }
  return std::min(size, text.size());
}

}  // namespace
}  // namespace penstock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace penstock {

HWY_EXPORT(split_unquoted);
HWY_EXPORT(split_quoted);
HWY_EXPORT(rows_size);

SplitRegularRow regular_row_splitter(bool quotes) {
  static const auto chosen = [] {
    hwy::GetChosenTarget().Update(hwy::SupportedTargets());
    return std::pair(HWY_DYNAMIC_POINTER(split_quoted), HWY_DYNAMIC_POINTER(split_unquoted));
  }();
  return quotes ? chosen.first : chosen.second;
}

size_t regular_rows_size(std::string_view text, char delimiter) {
  return HWY_DYNAMIC_DISPATCH(rows_size)(text, delimiter);
}

}  // namespace penstock
#endif
