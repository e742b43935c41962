#include "data/json_text.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "data/byte_scan.h"
#include "data/convert.h"
#include "data/json_scanner.h"
#include "data/nested.h"

namespace penstock {
namespace {

char* write_escape(char* out, char c) {
  constexpr std::string_view hex = "0123456789abcdef";
  *out++ = '\\';
  if (const size_t known = json_escaped_characters.find(c); known != std::string_view::npos) {
    return store(out, json_escape_letters[known]);
  }
  out = std::copy_n("u00", 3, out);
  return store(store(out, hex[static_cast<size_t>(c) >> 4]), hex[static_cast<size_t>(c) & 15]);
}

[[gnu::noinline]] char* write_any_string(char* out, std::string_view text) {
  *out++ = '"';
  for (;;) {
    const ByteBlock low(text.data());
    const ByteBlock high(text.data() + ByteBlock::size);
    low.copy_to(out);
    high.copy_to(out + ByteBlock::size);
    const uint64_t specials = low.json_specials() | high.json_specials() << 16 | uint64_t{1} << 32;
    const auto plain = static_cast<size_t>(std::countr_zero(specials));
    if (plain >= text.size()) [[likely]]
      return store(out + text.size(), '"');
    out += plain;
    text.remove_prefix(plain);
    if (plain < 2 * ByteBlock::size) {
      out = write_escape(out, text.front());
      text.remove_prefix(1);
    }
  }
}

[[gnu::always_inline]] inline char* write_string(char* out, std::string_view text) {
  const ByteBlock low(text.data());
  low.copy_to(out + 1);
  uint64_t specials = low.json_specials();
  if (text.size() > ByteBlock::size) {
    const ByteBlock high(text.data() + ByteBlock::size);
    high.copy_to(out + 1 + ByteBlock::size);
    specials |= high.json_specials() << 16;
  }
  if (std::cmp_less(std::countr_zero(specials | uint64_t{1} << 32), text.size())) return write_any_string(out, text);
  *out = '"';
  return store(out + 1 + text.size(), '"');
}

char* write_nested(char* out, Value nested) {
  const bool record = nested.type() == Type::record;
  *out++ = record ? '{' : '[';
  size_t count = 0;
  for (const Value item : elements_of(nested)) {
    if (count > 0) *out++ = record && count % 2 == 1 ? ':' : ',';
    out = write_json(out, item);
    ++count;
  }
  return store(out, record ? '}' : ']');
}

[[gnu::noinline]] char* write_other(char* out, Value value) {
  switch (value.type()) {
    case Type::decimal:
    case Type::numeral: return copy_padded(out, value.bytes());
    case Type::array:
    case Type::record: return write_nested(out, value);
    case Type::binary: return store(write_base64(store(out, '"'), value.bytes()), '"');
    case Type::date:
    case Type::time: return store(format_scalar(store(out, '"'), value), '"');
    case Type::boolean:
    case Type::integer:
    case Type::real32:
    case Type::real: return format_scalar(out, value);
    default: return std::copy_n("null", 4, out);
  }
}

}  // namespace

char* write_json(char* out, Value value) {
  return value.is_textual() ? write_string(out, value.bytes()) : write_other(out, value);
}

void append_json_object(Buffer& out, std::span<const std::string_view> keys, std::span<const Value> values) {
  out.put('{');
  size_t bound = 1;
  for (size_t i = 0; i < values.size(); ++i) bound += keys[i].size() + json_size_bound(values[i]);
  char* at = out.room(bound);
  for (size_t i = 0; i < values.size(); ++i) {
    at = copy_padded(at, keys[i]);
    at = store(values[i].is_textual() ? write_string(at, values[i].bytes()) : write_other(at, values[i]), ',');
  }
  out.commit(store(values.empty() ? at : at - 1, '}'));
}

std::string_view display_text(Value value, Arena& arena) {
  if (value.is_nested()) {
    char* out = arena.allocate(json_size_bound(value));
    return {out, write_json(out, value)};
  }
  const Value text = to_text(value, arena);
  return text.has_bytes() ? text.bytes() : arena.copy("");
}

Value parse_json(std::string_view text, Arena& arena, size_t max_depth) {
  char* terminated = arena.allocate(text.size() + 1);
  *std::ranges::copy(text, terminated).out = '\0';
  JsonScanner scanner(max_depth);
  Value value;
  const char* end = scanner.read_value(skip_json_space(terminated), value, arena, 0);
  if (end == nullptr) return Value::error(scanner.problem());
  return skip_json_space(end) == terminated + text.size() ? value : Value::error("more follows the JSON value");
}

}  // namespace penstock
