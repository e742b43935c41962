#include "expr/workspace.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "data/convert.h"
#include "data/packing.h"

namespace penstock {

bool Workspace::has_room(size_t size) {
  if (failed()) return false;
  if (size <= std::min<size_t>(limits_.max_record_size, INT32_MAX) - bytes_.size()) return true;
  failure_ = too_large();
  return false;
}

char* Workspace::extend(size_t size) {
  if (!has_room(size)) return nullptr;
  char* start = bytes_.room(size);
  bytes_.commit(start + size);
  return start;
}

void Workspace::append_repeated(std::string_view text, size_t count) {
  size_t size = 0;
  if (__builtin_mul_overflow(text.size(), count, &size)) size = SIZE_MAX;
  char* out = extend(size);
  if (size == 0 || out == nullptr) return;
  for (; count > 0; --count) out = std::ranges::copy(text, out).out;
}

void Workspace::append_character(char32_t code_point) {
  const auto point = static_cast<utf8proc_int32_t>(code_point);
  std::array<char, 4> bytes{};
  const auto size =
      utf8proc_encode_char(utf8proc_codepoint_valid(point) ? point : 0xFFFD, reinterpret_cast<uint8_t*>(bytes.data()));
  append({bytes.data(), static_cast<size_t>(size)});
}

void Workspace::append_text_of(Value value) {
  const Value text = value.is_textual() ? value : to_text(value, *arena_);
  if (text.is_error()) failure_ = text;
  if (text.has_bytes()) append(text.bytes());
}

void Workspace::add(Value element) {
  if (element.is_error() && !failed()) failure_ = element;
  if (has_room(packed_size_bound(element))) pack(bytes_, element.is_null() ? Value() : element);
}

void Workspace::add(std::string_view name, Value value) {
  if (has_room(packed_size_bound(Value::text(name)))) pack_bytes(bytes_, name);
  add(value);
}

Value Workspace::finish(Type type) {
  const Value built = failed() ? failure_ : Value::of_bytes(type, arena_->copy(bytes_.view()));
  start(*arena_);
  return built;
}

}  // namespace penstock
