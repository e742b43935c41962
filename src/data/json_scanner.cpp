#include "data/json_scanner.h"

#include <utf8proc.h>

#include <charconv>

#include "data/packing.h"

namespace penstock {
namespace {

// The code unit of `\uXXXX`; negative if that is not what `at` holds.
int escaped_unit(const char* at) {
  if (at[0] != '\\' || at[1] != 'u') return -1;
  uint16_t unit = 0;
  return std::from_chars(at + 2, at + 6, unit, 16).ptr == at + 6 ? unit : -1;
}

// `text` has been checked. Half a surrogate pair has no UTF-8 form, and becomes U+FFFD.
std::string_view unescape(std::string_view text, Arena& arena) {
  char* const start = arena.allocate(text.size());
  char* out = start;
  for (const char *at = text.data(), *end = at + text.size(); at < end;) {
    if (*at != '\\') {
      *out++ = *at++;
    } else if (at[1] != 'u') {
      *out++ = json_escaped_characters[json_escape_letters.find(at[1])];
      at += 2;
    } else {
      int point = escaped_unit(at);
      at += 6;
      if (point >= 0xD800 && point <= 0xDFFF) {
        const int low = point < 0xDC00 ? escaped_unit(at) : -1;
        const bool paired = low >= 0xDC00 && low <= 0xDFFF;
        point = paired ? 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00) : 0xFFFD;
        if (paired) at += 6;
      }
      out += utf8proc_encode_char(point, reinterpret_cast<uint8_t*>(out));
    }
  }
  return {start, out};
}

const char* skip_digits(const char* at) {
  for (;; at += ByteBlock::size) {
    if (const int count = std::countr_one(ByteBlock(at).digits()); count < 16) return at + count;
  }
}

constexpr bool opens_nested(char c) { return (c | 0x20) == '{'; }

// The end of a valid number that is under 32 bytes long and has no exponent; null for anything else.
[[gnu::always_inline]] inline const char* end_of_usual_number(const char* at) {
  const ByteBlock low(at);
  const ByteBlock high(at + ByteBlock::size);
  const uint64_t digits = low.digits() | high.digits() << 16;
  const uint64_t points = low.any_of('.') | high.any_of('.') << 16;
  const int sign = int{*at == '-'};
  const int whole_end = sign + std::countr_one(digits >> sign);
  const uint64_t point_before_digit = points & digits >> 1 & uint64_t{1} << whole_end;
  const int end = sign + std::countr_one((digits | point_before_digit) >> sign);
  const int leading_zero = int{at[sign] == '0'} & int{whole_end > sign + 1};
  const int unusual = int{whole_end == sign} | leading_zero | int{end >= 31} | int{(at[end] | 0x20) == 'e'};
  return unusual != 0 ? nullptr : at + end;
}

}  // namespace

const char* JsonScanner::skip_escaped_text(const char* at) {
  for (; *at != '"'; at = find_special(at)) {
    if (*at != '\\') return fail(at, "a text has no closing quote, or holds a control character");
    if (json_escape_letters.contains(at[1])) {
      at += 2;
    } else if (escaped_unit(at) >= 0) {
      at += 6;
    } else {
      return fail(at, "a text has a backslash that starts no valid escape");
    }
  }
  return at + 1;
}

const char* JsonScanner::skip_number(const char* at) {
  const auto digits = [this](const char* from) {
    return is_digit(*from) ? skip_digits(from) : fail(from, "a value is missing or misspelled");
  };
  if (*at == '-') ++at;
  if (*at == '0' && is_digit(at[1])) return fail(at, "a number starts with a zero");
  at = digits(at);
  if (at != nullptr && *at == '.') at = digits(at + 1);
  if (at != nullptr && (*at | 0x20) == 'e') at = digits(at + (at[1] == '+' || at[1] == '-' ? 2 : 1));
  return at;
}

const char* JsonScanner::read_key(const char* at, std::string_view& name, Arena* arena) {
  if (*at != '"') return fail(at, "a field's name in quotes is missing");
  Value key;
  at = arena == nullptr ? skip_value(at, 0) : read_value(at, key, *arena, 0);
  if (at == nullptr) return nullptr;
  name = key.bytes();
  at = skip_json_space(at);
  return *at == ':' ? skip_json_space(at + 1) : fail(at, "a colon is missing after a field's name");
}

[[gnu::always_inline]] inline const char* JsonScanner::read_usual_key(const char* at, std::string_view& name,
                                                                      Arena* arena) {
  if (*at == '"') {
    const char* stop = find_special(at + 1);
    name = {at + 1, stop};
    if (std::string_view(stop, 2) == "\":") return skip_json_space(stop + 2);
  }
  return read_key(at, name, arena);
}

[[gnu::always_inline]] inline const char* JsonScanner::skip_scalar(const char* at) {
  if (*at == '"') {
    const char* stop = find_special(at + 1);
    return *stop == '"' ? stop + 1 : skip_escaped_text(stop);
  }
  if (const char* end = end_of_usual_number(at)) return end;
  // Which of the three words it is cannot be predicted, so no branch asks.
  const auto word = load<uint32_t>(at);
  const int is_false = int{word == load<uint32_t>("fals")} & int{at[4] == 'e'};
  if ((is_false | int{word == load<uint32_t>("true")} | int{word == load<uint32_t>("null")}) != 0)
    return at + 4 + is_false;
  return skip_number(at);
}

const char* JsonScanner::skip_other(const char* at, size_t depth) {
  const auto skip_item = [&] [[gnu::always_inline]] (const char* item) {
    return opens_nested(*item) ? skip_other(item, depth + 1) : skip_scalar(item);
  };
  if (*at == '[') return walk(at, depth, skip_item);
  if (*at != '{') return skip_scalar(at);
  return walk(at, depth, [&](const char* item) {
    std::string_view name;
    item = read_usual_key(item, name, nullptr);
    return item == nullptr ? nullptr : skip_item(item);
  });
}

const char* JsonScanner::pack_nested(const char* at, Arena& arena, size_t depth) {
  return walk(at, depth, [&, record = *at == '{'](const char* item) -> const char* {
    if (std::string_view name; record) {
      item = read_usual_key(item, name, &arena);
      if (item == nullptr) return nullptr;
      pack(packed_, Value::text(name));
    }
    if (!opens_nested(*item)) {
      Value value;
      item = read_value(item, value, arena, depth + 1);
      if (item != nullptr) pack(packed_, value);
      return item;
    }
    const size_t start = begin_packed(packed_, *item == '{' ? Type::record : Type::array);
    item = pack_nested(item, arena, depth + 1);
    end_packed(packed_, start);
    return item;
  });
}

const char* JsonScanner::read_other(const char* at, Value& value, Arena& arena, size_t depth) {
  if (opens_nested(*at)) {
    packed_.clear();
    const char* end = pack_nested(at, arena, depth);
    value = Value::of_bytes(*at == '{' ? Type::record : Type::array, arena.copy(packed_.view()));
    return end;
  }
  const char* end = skip_scalar(at);
  if (end == nullptr) return nullptr;
  if (*at == '"') {
    value = Value::text(unescape({at + 1, end - 1}, arena));
  } else if (*at >= 'a') {
    value = *at == 'n' ? Value() : Value::boolean(*at == 't');
  } else {
    int64_t integer = 0;
    const auto read = std::from_chars(at, end, integer);
    const bool plain = read.ptr == end && read.ec == std::errc() && (integer != 0 || *at != '-');
    value = plain ? Value::integer(integer) : Value::of_bytes(Type::numeral, {at, end});
  }
  return end;
}

}  // namespace penstock
