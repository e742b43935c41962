#pragma once

#include <quickjs/quickjs.h>

#include <deque>
#include <string>
#include <utility>

#include "expr/workspace.h"

// Values on their way into JavaScript and back.
namespace penstock::javascript {

// Owns a reference to a JavaScript value.
class Handle {
 public:
  Handle(JSContext* context, JSValue value) : context_(context), value_(value) {}
  Handle(Handle&& other) noexcept : context_(other.context_), value_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(value_, other.value_);
    return *this;
  }
  ~Handle() { JS_FreeValue(context_, value_); }

  JSValue get() const { return value_; }
  JSValue release() { return std::exchange(value_, JS_UNDEFINED); }
  bool threw() const { return JS_IsException(value_) != 0; }
  bool is_function() const { return JS_IsFunction(context_, value_) != 0; }
  // Empty unless the property holds text.
  std::string text_of(const char* property) const;

 private:
  JSContext* context_;
  JSValue value_;
};

// A new reference, or the mark of an exception.
JSValue to_javascript(JSContext* context, Value value);

class ResultReader {
 public:
  ResultReader(JSContext* context, const Limits& limits);
  // Reading may run the user's code. If that throws, the result is an error and the exception is pending.
  Value read(JSValue value, Arena& arena, size_t depth = 0);

 private:
  Value read_text(JSValue value, Arena& arena) const;
  Value read_array(JSValue array, Workspace& out, size_t depth);
  Value read_record(JSValue object, Workspace& out, size_t depth);

  JSContext* context_;
  Limits limits_;
  JSClassID date_class_;
  std::deque<Workspace> levels_;
};

}  // namespace penstock::javascript
