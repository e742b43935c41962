#pragma once

#include <bit>
#include <string_view>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/text.h"
#include "data/byte_scan.h"
#include "data/value.h"

namespace penstock {

inline constexpr std::string_view json_escaped_characters = "\"\\\b\f\n\r\t/";
inline constexpr std::string_view json_escape_letters = "\"\\bfnrt/";

inline const char* skip_json_space(const char* at) {
  while (static_cast<unsigned char>(*at) <= ' ' && is_space(*at)) ++at;
  return at;
}

// Checks and reads JSON values in one pass, in padded text that a NUL ends or that was checked before. UTF-8 is the
// caller's to check. Each method takes the first byte of a value and returns its end, or null for bad JSON.
class JsonScanner {
 public:
  explicit JsonScanner(size_t max_depth) : max_depth_(max_depth) {}

  // `depth` counts the arrays and records that the value lies in.
  [[gnu::always_inline]] const char* skip_value(const char* at, size_t depth) {
    if (*at == '"') {
      const char* stop = find_special(at + 1);
      return *stop == '"' ? stop + 1 : skip_escaped_text(stop);
    }
    if (std::string_view(at, 4) == "null") return at + 4;
    if (const char* end = end_of_plain_integer(at)) return end;
    return skip_other(at, depth);
  }

  // Text without escapes, and numerals, are views of the input; the rest is put in `arena`.
  [[gnu::always_inline]] const char* read_value(const char* at, Value& value, Arena& arena, size_t depth) {
    if (*at == '"') {
      const char* stop = find_special(at + 1);
      if (*stop != '"') return read_other(at, value, arena, depth);
      value = Value::text({at + 1, stop});
      return stop + 1;
    }
    const char* end = end_of_plain_integer(at);
    if (end == nullptr) return read_other(at, value, arena, depth);
    const auto count = static_cast<size_t>(end - at);
    value = Value::integer(count <= 8 ? digits_value(at, count)
                                      : digits_value(at, count - 8) * 100'000'000 + digits_value(end - 8, 8));
    return end;
  }

  // Walks the record or array at `at`. `item` takes the first byte of each key or element, and returns its value's end.
  template <class Item>
  [[gnu::always_inline]] const char* walk(const char* at, size_t depth, Item&& item) {
    if (depth >= max_depth_) return fail(at, "it is nested deeper than max_depth allows");
    const char close = *at == '{' ? '}' : ']';
    at = skip_json_space(at + 1);
    if (*at == close) return at + 1;
    while ((at = item(at)) != nullptr) {
      at = skip_json_space(at);
      if (*at == close) return at + 1;
      if (*at != ',') return fail(at, close == '}' ? "a comma or '}' is missing" : "a comma or ']' is missing");
      at = skip_json_space(at + 1);
      if (*at == ']' && close == ']') return at + 1;  // Stream Analytics allows this trailing comma.
    }
    return nullptr;
  }

  // Reads `"name":` into `name`, or skips it when `arena` is null, and returns the first byte of the value.
  const char* read_key(const char* at, std::string_view& name, Arena* arena);

  // Records a problem, and returns null.
  const char* fail(const char* at, const char* problem) {
    problem_ = problem;
    failed_at_ = at;
    return nullptr;
  }
  const char* problem() const { return problem_; }
  const char* failed_at() const { return failed_at_; }

 private:
  [[gnu::always_inline]] static const char* find_special(const char* at) {
    if (const uint32_t found = ByteBlock(at).json_specials()) return at + std::countr_zero(found);
    for (;;) {
      at += ByteBlock::size;
      if (const uint32_t found = ByteBlock(at).json_specials()) return at + std::countr_zero(found);
    }
  }

  // The end of a whole number of up to 15 digits with no sign; null for anything else.
  [[gnu::always_inline]] static const char* end_of_plain_integer(const char* at) {
    const int count = std::countr_one(ByteBlock(at).digits());
    const char next = at[count];
    const bool plain = count > 0 && count < 16 && next != '.' && (next | 0x20) != 'e' && (*at != '0' || count == 1);
    return plain ? at + count : nullptr;
  }

  const char* read_usual_key(const char* at, std::string_view& name, Arena* arena);
  const char* skip_scalar(const char* at);
  // Of one to eight digits, with no branch on their count: neighbours are joined in pairs, three times over.
  [[gnu::always_inline]] static int64_t digits_value(const char* at, size_t count) {
    uint64_t lanes = load<uint64_t>(at) << (64 - 8 * count) & 0x0F0F0F0F0F0F0F0F;
    lanes = (lanes * 10 + (lanes >> 8)) & 0x00FF00FF00FF00FF;
    lanes = (lanes * 100 + (lanes >> 16)) & 0x0000FFFF0000FFFF;
    return static_cast<uint32_t>(lanes * 10'000 + (lanes >> 32));
  }

  const char* skip_escaped_text(const char* at);
  const char* skip_number(const char* at);
  const char* skip_other(const char* at, size_t depth);
  const char* read_other(const char* at, Value& value, Arena& arena, size_t depth);
  const char* pack_nested(const char* at, Arena& arena, size_t depth);

  size_t max_depth_;
  const char* problem_ = nullptr;
  const char* failed_at_ = nullptr;
  Buffer packed_;
};

}  // namespace penstock
