#include "expr/javascript/values.h"

#include <algorithm>
#include <cmath>

#include "data/convert.h"
#include "data/nested.h"

namespace penstock::javascript {
namespace {

Value pending_exception() { return Value::error("the function's result could not be read"); }

JSValue nested_to_javascript(JSContext* context, Value nested) {
  const bool is_array = nested.type() == Type::array;
  Handle made(context, is_array ? JS_NewArray(context) : JS_NewObject(context));
  const auto define = [&](JSAtom key, Value item) {
    const JSValue converted = key == JS_ATOM_NULL ? JS_EXCEPTION : to_javascript(context, item);
    const bool done = JS_IsException(converted) == 0 &&
                      JS_DefinePropertyValue(context, made.get(), key, converted, JS_PROP_C_W_E) >= 0;
    JS_FreeAtom(context, key);
    return done;
  };
  if (made.threw()) return JS_EXCEPTION;
  if (is_array) {
    uint32_t index = 0;
    for (const Value element : elements_of(nested)) {
      if (!define(JS_NewAtomUInt32(context, index++), element)) return JS_EXCEPTION;
    }
  } else {
    for (const auto& [name, field] : fields_of(nested)) {
      const Handle key(context, JS_NewStringLen(context, name.data(), name.size()));
      if (key.threw() || !define(JS_ValueToAtom(context, key.get()), field)) return JS_EXCEPTION;
    }
  }
  return made.release();
}

Value number_value(double number) {
  const bool whole = number == std::trunc(number) && std::abs(number) < 0x1p63;
  return whole ? Value::integer(static_cast<int64_t>(number)) : checked_real(number);
}

Value date_value(double milliseconds) {
  if (!(std::abs(milliseconds) < 4e14)) return checked_time(-1);
  return checked_time(unix_epoch + static_cast<int64_t>(milliseconds) * one_millisecond);
}

}  // namespace

std::string Handle::text_of(const char* property) const {
  if (JS_IsObject(value_) == 0) return "";
  const Handle value(context_, JS_GetPropertyStr(context_, value_, property));
  const char* bytes = JS_IsString(value.get()) != 0 ? JS_ToCString(context_, value.get()) : nullptr;
  std::string text = bytes == nullptr ? "" : bytes;
  JS_FreeCString(context_, bytes);
  return text;
}

JSValue to_javascript(JSContext* context, Value value) {
  const std::string_view bytes = value.has_bytes() ? value.bytes() : "";
  switch (value.type()) {
    case Type::null: return JS_NULL;
    case Type::boolean: return JS_NewBool(context, int{value.is_true()});
    case Type::integer: return JS_NewInt64(context, value.as_integer());
    case Type::text:
    case Type::cell: return JS_NewStringLen(context, bytes.data(), bytes.size());
    case Type::binary:
      return JS_NewArrayBufferCopy(context, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
    case Type::array:
    case Type::record: return nested_to_javascript(context, value);
    case Type::date:
    case Type::time:
      return JS_NewDate(context, static_cast<double>(floor_div(value.as_time() - unix_epoch, one_millisecond)));
    default: {
      const Value number = to_real(value);
      return JS_NewFloat64(context, number.is_error() ? NAN : number.as_real());
    }
  }
}

ResultReader::ResultReader(JSContext* context, const Limits& limits)
    : context_(context), limits_(limits), date_class_(JS_GetClassID(Handle(context, JS_NewDate(context, 0)).get())) {}

Value ResultReader::read(JSValue value, Arena& arena, size_t depth) {
  if (JS_IsException(value) != 0) return pending_exception();
  if (JS_IsString(value) != 0) return read_text(value, arena);
  if (JS_IsBool(value) != 0) return Value::boolean(JS_ToBool(context_, value) != 0);
  if (JS_IsBigInt(context_, value) != 0) return to_integer(read_text(value, arena));
  const bool is_number = JS_IsNumber(value) != 0;
  if (!is_number && (JS_IsObject(value) == 0 || JS_IsFunction(context_, value) != 0)) return {};
  if (is_number || JS_GetClassID(value) == date_class_) {
    double number = 0;
    if (JS_ToFloat64(context_, &number, value) < 0) return pending_exception();
    return is_number ? number_value(number) : date_value(number);
  }
  if (depth >= limits_.max_depth) return Value::error("the result is nested deeper than max_depth allows");
  if (depth == levels_.size()) levels_.emplace_back(limits_);
  Workspace& out = levels_[depth].start(arena);
  return JS_IsArray(context_, value) > 0 ? read_array(value, out, depth) : read_record(value, out, depth);
}

Value ResultReader::read_text(JSValue value, Arena& arena) const {
  size_t size = 0;
  const char* bytes = JS_ToCStringLen(context_, &size, value);
  if (bytes == nullptr) return pending_exception();
  char* out = size <= limits_.max_record_size ? arena.allocate(size) : nullptr;
  if (out != nullptr) std::copy_n(bytes, size, out);
  JS_FreeCString(context_, bytes);
  if (out == nullptr) return too_large();
  // Half a surrogate pair comes as three bytes that are not UTF-8. U+FFFD takes three too.
  for (char* at = out; (at = std::find(at, out + size, '\xED')) != out + size; ++at) {
    if (static_cast<unsigned char>(at[1]) >= 0xA0) std::copy_n("\uFFFD", 3, at);
  }
  return Value::text({out, size});
}

Value ResultReader::read_array(JSValue array, Workspace& out, size_t depth) {
  uint32_t length = 0;
  if (JS_ToUint32(context_, &length, Handle(context_, JS_GetPropertyStr(context_, array, "length")).get()) < 0) {
    return pending_exception();
  }
  for (uint32_t i = 0; i < length && !out.failed(); ++i) {
    out.add(read(Handle(context_, JS_GetPropertyUint32(context_, array, i)).get(), out.arena(), depth + 1));
  }
  return out.array();
}

Value ResultReader::read_record(JSValue object, Workspace& out, size_t depth) {
  JSPropertyEnum* keys = nullptr;
  uint32_t count = 0;
  if (JS_GetOwnPropertyNames(context_, &keys, &count, object, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY) < 0) {
    return pending_exception();
  }
  for (uint32_t i = 0; i < count && !out.failed(); ++i) {
    const Value name = read(Handle(context_, JS_AtomToString(context_, keys[i].atom)).get(), out.arena());
    if (name.is_error()) {
      out.add(name);
    } else {
      const Handle field(context_, JS_GetProperty(context_, object, keys[i].atom));
      out.add(name.bytes(), read(field.get(), out.arena(), depth + 1));
    }
  }
  JS_FreePropertyEnum(context_, keys, count);
  return out.record();
}

}  // namespace penstock::javascript
