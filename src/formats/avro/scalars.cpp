#include "formats/avro/scalars.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "formats/avro/container.h"
#include "formats/typed/column_type.h"

namespace penstock::avro {
namespace {

using Meaning = Logical::Meaning;

bool is_number(Value value) {
  constexpr Type types[] = {Type::integer, Type::real, Type::real32, Type::numeral, Type::decimal};
  return value.is_textual() ? !parse_number(value.bytes()).is_null() : std::ranges::contains(types, value.type());
}

std::optional<DecimalParts> parts_of(Value value) {
  if (value.type() == Type::integer) return DecimalParts{value.as_integer()};
  if (!is_number(value)) return std::nullopt;
  if (value.has_bytes() && value.bytes().find_first_not_of("-.0123456789") == std::string_view::npos) {
    return decimal_parts(value);
  }
  const Value real = to_real(value);
  if (real.is_error()) return std::nullopt;
  std::array<char, stored_decimal_digits + 2> digits{};
  const auto spell = [&](auto number) {
    return std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed);
  };
  const auto [end, failure] =
      value.type() == Type::real32 ? spell(static_cast<float>(real.as_real())) : spell(real.as_real());
  return failure == std::errc() ? decimal_parts(Value::text({digits.data(), end})) : std::nullopt;
}

// The number times 10^`scale`, if that is whole and has at most so many digits.
std::optional<__int128_t> unscaled(Value value, int scale, int digits) {
  std::optional<DecimalParts> parts = parts_of(value);
  if (!parts) return std::nullopt;
  __int128_t limit = 1;
  for (int i = 0; i < std::min(digits, stored_decimal_digits); ++i) limit *= 10;
  for (; parts->scale > scale && parts->unscaled % 10 == 0; --parts->scale) parts->unscaled /= 10;
  const auto is_below = [&](__int128_t bound) { return parts->unscaled < bound && parts->unscaled > -bound; };
  for (; parts->scale < scale && is_below(limit / 10); ++parts->scale) parts->unscaled *= 10;
  return parts->scale == scale && is_below(limit) ? std::optional(parts->unscaled) : std::nullopt;
}

std::optional<int64_t> count_of_time(const Logical& logical, Value value, Arena& arena) {
  if (logical.meaning == Meaning::time_of_day) {
    if (!value.is_textual()) return std::nullopt;
    value = Value::text(arena.copy("1970-01-01T" + std::string(value.bytes())));
  }
  const Value time = to_time(value);
  if (time.type() != Type::time) return std::nullopt;
  if (logical.unit == TimeUnit::nanosecond && std::abs(time.as_time() - unix_epoch) > INT64_MAX / 100) {
    return std::nullopt;
  }
  const int64_t count = count_since_epoch(time, logical.unit);
  return time_from_epoch(count, logical.unit).as_time() > time.as_time() ? count - 1 : count;
}

bool put_integer(Buffer& out, const Node& type, Value value, Arena& arena) {
  std::optional<int64_t> number;
  if (value.type() == Type::integer) [[likely]] {
    number = value.as_integer();
  } else if (const std::optional<__int128_t> whole = unscaled(value, 0, stored_decimal_digits)) {
    if (*whole >= INT64_MIN && *whole <= INT64_MAX) number = static_cast<int64_t>(*whole);
  } else if (type.logical.meaning != Meaning::none) {
    number = count_of_time(type.logical, value, arena);
  }
  if (!number || (type.kind == Kind::int_ && !std::in_range<int32_t>(*number))) return false;
  put_zigzag(out, *number);
  return true;
}

bool put_real(Buffer& out, Kind kind, Value value) {
  if (!is_number(value) || to_number(value).is_error()) return false;
  const double real = stored_real(value);
  if (kind == Kind::float_ && std::abs(real) > std::numeric_limits<float>::max()) return false;
  kind == Kind::float_ ? out.put(static_cast<float>(real)) : out.put(real);
  return true;
}

bool put_decimal(Buffer& out, const Node& type, Value value) {
  const std::optional<__int128_t> number = unscaled(value, type.logical.scale, type.logical.precision);
  if (!number) return false;
  std::array<char, stored_decimal_size> whole{};
  store(whole.data(), *number);
  std::ranges::reverse(whole);
  const std::string_view bytes = without_repeated_sign({whole.data(), whole.size()});
  if (type.kind == Kind::bytes) put_zigzag(out, std::ssize(bytes));
  for (size_t i = bytes.size(); i < type.size; ++i) out.put(static_cast<char>(*number < 0 ? -1 : 0));
  out.append(bytes);
  return type.kind == Kind::bytes || bytes.size() <= type.size;
}

bool put_bytes(Buffer& out, const Node& type, Value value) {
  if (type.logical.meaning == Meaning::decimal) return put_decimal(out, type, value);
  if (!value.is_textual() && value.type() != Type::binary) return false;
  std::string_view bytes = value.bytes();
  std::string uuid;
  if (type.logical.meaning == Meaning::uuid && value.is_textual()) {
    if (!absl::HexStringToBytes(absl::StrReplaceAll(bytes, {{"-", ""}}), &uuid)) return false;
    bytes = uuid;
  }
  type.kind == Kind::bytes ? put_sized(out, bytes) : out.append(bytes);
  return type.kind == Kind::bytes || bytes.size() == type.size;
}

}  // namespace

std::optional<ScalarType> natural_type(Value value) {
  switch (value.type()) {
    case Type::boolean: return ScalarType{Kind::boolean};
    case Type::integer: return ScalarType{Kind::long_};
    case Type::real: return ScalarType{Kind::double_};
    case Type::real32: return ScalarType{Kind::float_};
    case Type::date: return ScalarType{Kind::int_, {Meaning::timestamp, TimeUnit::day}};
    case Type::time: return ScalarType{Kind::long_, {Meaning::timestamp, TimeUnit::microsecond}};
    case Type::text:
    case Type::cell: return ScalarType{Kind::string};
    case Type::binary: return ScalarType{Kind::bytes};
    default: break;
  }
  ColumnType number;
  if (!number.widen(value).empty()) return std::nullopt;
  if (number.kind() != ColumnType::Kind::decimal) return ScalarType{Kind::double_};
  return ScalarType{Kind::bytes,
                    {.meaning = Meaning::decimal, .scale = number.scale(), .precision = stored_decimal_digits}};
}

bool is_natural(const Node& type, Value value) {
  const std::optional<ScalarType> natural = natural_type(value);
  if (!natural || natural->logical.meaning != type.logical.meaning) return false;
  return type.kind == natural->kind || (type.kind == Kind::enum_ && natural->kind == Kind::string) ||
         (type.kind == Kind::int_ && value.type() == Type::integer) ||
         (type.kind == Kind::fixed && natural->kind == Kind::bytes);
}

bool put_scalar(Buffer& out, const Node& type, Value value, Arena& arena) {
  switch (type.kind) {
    case Kind::string:
      if (value.type() == Type::binary) return false;
      put_sized(out, (value.is_textual() ? value : to_text(value, arena)).bytes());
      return true;
    case Kind::int_:
    case Kind::long_: return put_integer(out, type, value, arena);
    case Kind::float_:
    case Kind::double_: return put_real(out, type.kind, value);
    case Kind::bytes:
    case Kind::fixed: return put_bytes(out, type, value);
    case Kind::boolean:
      if (value.is_textual() && same_name(value.bytes(), "true")) value = Value::boolean(true);
      if (value.is_textual() && same_name(value.bytes(), "false")) value = Value::boolean(false);
      out.put(value.is_true());
      return value.type() == Type::boolean;
    case Kind::enum_: {
      if (!value.is_textual()) return false;
      const auto symbol = std::ranges::find(type.symbols, value.bytes());
      put_zigzag(out, symbol - type.symbols.begin());
      return symbol != type.symbols.end();
    }
    default: return false;
  }
}

}  // namespace penstock::avro
