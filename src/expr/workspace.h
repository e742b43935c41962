#pragma once

#include <cstddef>
#include <string_view>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/limits.h"
#include "data/value.h"

namespace penstock {

inline Value too_large() { return Value::error("the result is larger than max_record_size allows"); }

// Where a function builds one text, array or record, piece by piece. It stops growing at max_record_size, and the
// result is then an error; so it is if an error was added. What is appended need not be padded, but what is added must.
class Workspace {
 public:
  explicit Workspace(const Limits& limits) : limits_(limits) {}

  // Forgets what was built. Results go to `arena`.
  Workspace& start(Arena& arena) {
    arena_ = &arena;
    bytes_.clear();
    failure_ = Value();
    return *this;
  }

  Arena& arena() const { return *arena_; }
  const Limits& limits() const { return limits_; }
  bool failed() const { return failure_.is_error(); }

  // Room for `size` more bytes, which the caller fills; null if there is none.
  char* extend(size_t size);
  void append(std::string_view text) {
    if (has_room(text.size())) bytes_.append(text);
  }
  void append_repeated(std::string_view text, size_t count);
  void append_character(char32_t code_point);
  // Converts it to text first. NULL adds nothing.
  void append_text_of(Value value);
  void add(Value element);
  void add(std::string_view name, Value value);

  // Each gives what was built, and starts afresh.
  Value text() { return finish(Type::text); }
  Value binary() { return finish(Type::binary); }
  Value array() { return finish(Type::array); }
  Value record() { return finish(Type::record); }

 private:
  bool has_room(size_t size);
  Value finish(Type type);

  Limits limits_;
  Arena* arena_ = nullptr;
  Buffer bytes_;
  Value failure_;
};

}  // namespace penstock
