#include "formats/parquet/arrow_values.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>

#include "base/text.h"
#include "data/convert.h"
#include "data/json_text.h"
#include "data/packing.h"
#include "expr/characters.h"

namespace penstock::parquet {
namespace {

const char* buffer_of(const ArrowArray& array, int64_t index) { return static_cast<const char*>(array.buffers[index]); }

bool bit_at(const char* bits, int64_t at) { return (bits[at / 8] >> (at % 8) & 1) != 0; }

int64_t number_in(std::string_view text) {
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Metadata is a count, and then keys and values that each follow their size.
bool is_uuid(const char* metadata) {
  if (metadata == nullptr) return false;
  const char* at = metadata + sizeof(int32_t);
  for (int64_t texts = 2 * int64_t{load<int32_t>(metadata)}; texts > 0; --texts) {
    const std::string_view text(at + sizeof(int32_t), load<uint32_t>(at));
    if (text == "arrow.uuid") return true;
    at = text.data() + text.size();
  }
  return false;
}

Value half_float(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  if (exponent == 31) return finite_real32(NAN);
  const float size = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  return Value::real32(bits >> 15 != 0 ? -size : size);
}

}  // namespace

ArrowType::ArrowType(const ArrowSchema& schema, size_t max_depth) : name_(schema.name != nullptr ? schema.name : "") {
  if (!is_valid_utf8(name_)) throw std::runtime_error("the name of a field is not valid UTF-8");
  if (max_depth == 0) throw std::runtime_error("it is nested deeper than max_depth allows");
  if (!parse_format(schema.format)) {
    throw std::runtime_error(fmt::format("'{}' has the Arrow type '{}', which is not supported", name_, schema.format));
  }
  if (kind_ == Kind::fixed_bytes && width_ == 16 && is_uuid(schema.metadata)) kind_ = Kind::uuid;
  if (schema.dictionary != nullptr) {
    kind_ = Kind::dictionary;
    children_.emplace_back(*schema.dictionary, max_depth);
  }
  // A map's entries are no level of their own.
  const size_t inner_depth = kind_ == Kind::map ? max_depth : max_depth - 1;
  for (int64_t i = 0; i < schema.n_children; ++i) children_.emplace_back(*schema.children[i], inner_depth);
}

// The formats are those of Arrow's C data interface.
bool ArrowType::parse_format(std::string_view format) {
  struct Known {
    std::string_view format;
    Kind kind;
    int64_t width;
  };
  static constexpr Known known[] = {
      {"n", Kind::null, 0},          {"b", Kind::boolean, 0},      {"c", Kind::signed_, 1},
      {"s", Kind::signed_, 2},       {"i", Kind::signed_, 4},      {"l", Kind::signed_, 8},
      {"C", Kind::unsigned_, 1},     {"S", Kind::unsigned_, 2},    {"I", Kind::unsigned_, 4},
      {"L", Kind::unsigned_, 8},     {"e", Kind::real, 2},         {"f", Kind::real, 4},
      {"g", Kind::real, 8},          {"z", Kind::bytes, 4},        {"Z", Kind::bytes, 8},
      {"u", Kind::bytes, 4},         {"U", Kind::bytes, 8},        {"vz", Kind::bytes_view, 16},
      {"vu", Kind::bytes_view, 16},  {"w:", Kind::fixed_bytes, 0}, {"d:", Kind::decimal, 16},
      {"tdD", Kind::timestamp, 4},   {"ts", Kind::timestamp, 8},   {"tts", Kind::time_of_day, 4},
      {"ttm", Kind::time_of_day, 4}, {"tt", Kind::time_of_day, 8}, {"tD", Kind::signed_, 8},
      {"+l", Kind::list, 4},         {"+L", Kind::list, 8},        {"+w:", Kind::fixed_list, 0},
      {"+m", Kind::map, 4},          {"+s", Kind::record, 0},
  };
  const auto* found = std::ranges::find_if(known, [&](const Known& type) { return format.starts_with(type.format); });
  if (found == std::end(known)) return false;
  kind_ = found->kind;
  const std::string_view rest = format.substr(found->format.size());
  width_ = kind_ == Kind::fixed_bytes || kind_ == Kind::fixed_list ? number_in(rest) : found->width;
  is_text_ = format == "u" || format == "U" || format == "vu";
  if (format.starts_with('t')) unit_ = static_cast<TimeUnit>(std::string_view("Dsmun").find(format[2]));
  if (kind_ == Kind::decimal) {
    const std::vector<std::string_view> numbers = split(rest, ',');  // Precision, scale, and perhaps bits.
    scale_ = static_cast<int>(number_in(numbers[1]));
    if (numbers.size() > 2) width_ = number_in(numbers[2]) / 8;
  }
  return scale_ >= 0 && scale_ <= max_decimal_scale;
}

int64_t ArrowType::integer_at(const ArrowArray& array, int64_t at) const {
  const char* from = buffer_of(array, 1) + at * width_;
  const bool has_sign = kind_ != Kind::unsigned_;
  switch (width_) {
    case 1: return has_sign ? int64_t{load<int8_t>(from)} : load<uint8_t>(from);
    case 2: return has_sign ? int64_t{load<int16_t>(from)} : load<uint16_t>(from);
    case 4: return has_sign ? int64_t{load<int32_t>(from)} : load<uint32_t>(from);
    default: return load<int64_t>(from);
  }
}

std::string_view ArrowType::bytes_at(const ArrowArray& array, int64_t at) const {
  if (kind_ == Kind::bytes) {
    return {buffer_of(array, 2) + integer_at(array, at), buffer_of(array, 2) + integer_at(array, at + 1)};
  }
  const char* from = buffer_of(array, 1) + at * width_;
  if (kind_ != Kind::bytes_view) return {from, static_cast<size_t>(width_)};
  // A size, and then up to twelve bytes, or four of them with the number of a buffer and an offset.
  const auto size = load<uint32_t>(from);
  return {size <= 12 ? from + 4 : buffer_of(array, 2 + load<int32_t>(from + 8)) + load<int32_t>(from + 12), size};
}

Value ArrowType::scalar_at(const ArrowArray& array, int64_t at, Arena& scratch) const {
  switch (kind_) {
    case Kind::boolean: return Value::boolean(bit_at(buffer_of(array, 1), at));
    case Kind::signed_: return Value::integer(integer_at(array, at));
    case Kind::unsigned_: {
      const int64_t bits = integer_at(array, at);
      return bits >= 0 ? Value::integer(bits) : make_decimal(static_cast<uint64_t>(bits), 0, scratch);
    }
    case Kind::real: {
      const char* from = bytes_at(array, at).data();
      if (width_ == sizeof(double)) return finite_real(load<double>(from));
      return width_ == sizeof(float) ? finite_real32(load<float>(from)) : half_float(load<uint16_t>(from));
    }
    case Kind::decimal: {
      std::array<char, 32> highest_first{};
      char* end = std::ranges::reverse_copy(bytes_at(array, at), highest_first.data()).out;
      return decimal_from_bytes({highest_first.data(), end}, scale_, scratch);
    }
    case Kind::timestamp: return time_from_epoch(integer_at(array, at), unit_);
    case Kind::time_of_day: return time_of_day(integer_at(array, at), unit_, scratch);
    default: return uuid_text(bytes_at(array, at), scratch);
  }
}

const char* ArrowType::pack_value(const ArrowArray& array, int64_t index, Buffer& out, Arena& scratch) const {
  const int64_t at = array.offset + index;
  if (kind_ == Kind::null || (array.buffers[0] != nullptr && !bit_at(buffer_of(array, 0), at))) {
    pack(out, Value());
    return nullptr;
  }
  if (kind_ == Kind::dictionary) {
    const int64_t entry = integer_at(array, at);
    if (entry < 0 || entry >= array.dictionary->length) throw std::runtime_error("a dictionary lacks an entry");
    return children_[0].pack_value(*array.dictionary, entry, out, scratch);
  }
  if (kind_ > Kind::dictionary) return pack_nested(array, at, out, scratch);
  Value value;
  if (kind_ == Kind::bytes || kind_ == Kind::bytes_view || kind_ == Kind::fixed_bytes) {
    const std::string_view bytes = bytes_at(array, at);
    const size_t start = out.size();
    pack_bytes(out, bytes);
    if (!is_text_) store(out.data() + start, Type::binary);
    if (!is_text_ || is_ascii(out.view().substr(out.size() - bytes.size()))) return nullptr;
    value = checked_text(bytes);
    if (!value.is_error()) return nullptr;
    out.resize(start);
  } else {
    value = scalar_at(array, at, scratch);
  }
  pack(out, value.is_error() ? Value() : value);
  return value.is_error() ? value.reason() : nullptr;
}

const char* ArrowType::pack_nested(const ArrowArray& array, int64_t at, Buffer& out, Arena& scratch) const {
  const char* fault = nullptr;
  const auto note = [&](const char* found) { fault = fault != nullptr ? fault : found; };
  const size_t start = begin_packed(out, kind_ >= Kind::map ? Type::record : Type::array);
  if (kind_ == Kind::record) {
    for (size_t i = 0; i < children_.size(); ++i) {
      pack_bytes(out, children_[i].name_);
      note(children_[i].pack_value(*array.children[i], at, out, scratch));
    }
  } else {
    const ArrowArray& items = *array.children[0];
    const int64_t end = kind_ == Kind::fixed_list ? (at + 1) * width_ : integer_at(array, at + 1);
    for (int64_t i = kind_ == Kind::fixed_list ? at * width_ : integer_at(array, at); i < end; ++i) {
      note(kind_ == Kind::map ? children_[0].pack_entry(items, i, out, scratch)
                              : children_[0].pack_value(items, i, out, scratch));
    }
  }
  end_packed(out, start);
  return fault;
}

// A key becomes a field's name, so one of another type is spelled out.
const char* ArrowType::pack_entry(const ArrowArray& entries, int64_t index, Buffer& out, Arena& scratch) const {
  const int64_t at = entries.offset + index;
  const size_t start = out.size();
  const char* key_fault = children_[0].pack_value(*entries.children[0], at, out, scratch);
  if (const Value key = Unpacker(out.view().substr(start)).value(); !key.is_textual()) {
    const std::string_view name = scratch.copy(display_text(key, scratch));
    out.resize(start);
    pack(out, Value::text(name));
  }
  const char* value_fault = children_[1].pack_value(*entries.children[1], at, out, scratch);
  return key_fault != nullptr ? key_fault : value_fault;
}

}  // namespace penstock::parquet
