#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/time.h"

namespace penstock {

// The numbers are part of the packed encoding.
enum class Type : uint8_t {
  null = 0,
  boolean = 1,
  integer = 2,
  real = 3,
  time = 4,
  error = 5,   // An expression failed on this row. It spreads like NULL, and rejects the row that needs it.
  real32 = 6,  // A 32-bit float, held as the real that equals it.
  date = 7,    // Held as the time of its midnight.
  // The types from here on are views of bytes.
  numeral = 16,  // A JSON number that is not a plain 64-bit integer, as it was spelled.
  text = 17,
  cell = 18,  // Undeclared CSV text, which acts as the number or time that it spells.
  array = 19,
  record = 20,
  raw_row = 21,  // A whole input record, still in its format. Only a RowAssembler looks inside.
  decimal = 22,  // An exact number, spelled as in JSON with no exponent. The digits after its point are its scale.
  binary = 23,   // Any bytes. Its text is base64.
};

// One value of any type. It does not own its bytes, which must be padded: they lie in a Buffer or an Arena.
// Text is valid UTF-8, and a real is finite.
class Value {
 public:
  constexpr Value() = default;

  // The NULL of a field that the row does not have at all.
  static constexpr Value absent() { return {Type::null, 1}; }
  static constexpr Value boolean(bool value) { return {Type::boolean, value ? 1U : 0U}; }
  static constexpr Value integer(int64_t value) { return {Type::integer, static_cast<uint64_t>(value)}; }
  static constexpr Value real(double value) { return {Type::real, std::bit_cast<uint64_t>(value)}; }
  static constexpr Value time(Time value) { return {Type::time, static_cast<uint64_t>(value)}; }
  static constexpr Value real32(float value) { return {Type::real32, std::bit_cast<uint64_t>(double{value})}; }
  // Of the day that `time` lies in.
  static constexpr Value date(Time time) { return {Type::date, static_cast<uint64_t>(time - time % one_day)}; }
  // `reason` outlives the batch, reads as the end of a sentence, and never quotes data.
  static Value error(const char* reason) { return {Type::error, std::bit_cast<uint64_t>(reason)}; }
  static Value text(std::string_view bytes) { return of_bytes(Type::text, bytes); }
  static Value of_bytes(Type type, std::string_view bytes, uint32_t layout = 0) {
    Value value(type, std::bit_cast<uint64_t>(bytes.data()));
    value.head_ |= uint64_t{layout} << 8 | bytes.size() << 32;
    return value;
  }
  static constexpr Value of_bits(Type type, uint64_t bits) { return {type, bits}; }

  constexpr Type type() const { return static_cast<Type>(head_); }
  constexpr bool is_null() const { return type() == Type::null; }
  constexpr bool is_absent() const { return is_null() && bits_ == 1; }
  constexpr bool is_error() const { return type() == Type::error; }
  constexpr bool is_true() const { return type() == Type::boolean && bits_ != 0; }
  constexpr bool is_textual() const { return type() == Type::text || type() == Type::cell; }
  constexpr bool is_nested() const { return type() == Type::array || type() == Type::record; }
  constexpr bool has_bytes() const { return type() >= Type::numeral; }

  // These do not convert: each is for a value of its own type. A boolean is also the integer 1 or 0.
  constexpr int64_t as_integer() const { return static_cast<int64_t>(bits_); }
  constexpr double as_real() const { return std::bit_cast<double>(bits_); }
  constexpr Time as_time() const { return as_integer(); }
  const char* reason() const { return std::bit_cast<const char*>(bits_); }
  std::string_view bytes() const { return {std::bit_cast<const char*>(bits_), head_ >> 32}; }
  constexpr uint32_t layout() const { return static_cast<uint32_t>(head_) >> 8; }
  constexpr uint64_t bits() const { return bits_; }

  // The same value, seen in a copy of its bytes.
  Value moved_to(std::string_view copy) const { return of_bytes(type(), copy, layout()); }

 private:
  constexpr Value(Type type, uint64_t bits) : bits_(bits), head_(static_cast<uint8_t>(type)) {}

  // Two whole words, so that a value travels in registers.
  uint64_t bits_ = 0;
  uint64_t head_ = 0;  // Type, then 24 bits of layout, then 32 of size.
};

// A value that keeps its bytes.
class OwnedValue {
 public:
  OwnedValue() = default;
  explicit OwnedValue(Value value) { assign(value); }

  void assign(Value value) {
    value_ = value;
    bytes_.clear();
    if (value.has_bytes()) bytes_.append(value.bytes());
  }
  Value get() const { return value_.has_bytes() ? value_.moved_to({bytes_.data(), value_.bytes().size()}) : value_; }

 private:
  Value value_;
  Buffer bytes_;
};

}  // namespace penstock
