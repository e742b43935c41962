#include "data/compare.h"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "data/convert.h"
#include "data/long_integer.h"
#include "data/nested.h"

namespace penstock {
namespace {

// In sort order. These are also the first byte of a sort key.
enum class Rank : uint8_t { null = 1, number, time, text, array, record, binary };

Rank rank_of(Value value) {
  switch (value.type()) {
    case Type::boolean:
    case Type::integer:
    case Type::real: return Rank::number;
    case Type::time: return Rank::time;
    case Type::binary: return Rank::binary;
    case Type::decimal:
    case Type::numeral:  // Only one too large for a real is left after `resolved`.
    case Type::text:
    case Type::cell: return Rank::text;
    case Type::array: return Rank::array;
    case Type::record: return Rank::record;
    default: return Rank::null;
  }
}

// Without the zeros that end its fraction.
Value shortened(Value decimal) {
  std::string_view text = decimal.bytes();
  if (!text.contains('.')) return decimal;
  text = text.substr(0, text.find_last_not_of('0') + 1);
  return decimal.moved_to(text.substr(0, text.size() - (text.ends_with('.') ? 1 : 0)));
}

// The integer, real or time that a value stands for, if any.
Value basic(Value value) {
  switch (value.type()) {
    case Type::real32: return Value::real(value.as_real());
    case Type::date: return Value::time(value.as_time());
    case Type::decimal: return as_spelled(Value::text(shortened(value).bytes()));
    default: return as_spelled(value);
  }
}

Value resolved(Value value) { return value.type() == Type::text ? value : basic(value); }

// For decimals that round to the same real, and so have the same sign.
std::strong_ordering order_close_decimals(Value a, Value b) {
  const auto magnitude = [](Value decimal) {
    const std::string_view text = shortened(decimal).bytes();
    return std::pair(std::min(text.find('.'), text.size()), text);
  };
  return a.bytes().starts_with('-') ? magnitude(b) <=> magnitude(a) : magnitude(a) <=> magnitude(b);
}

// A number as the nearest double and what an integer has beyond it. Pairs order exactly as the numbers do.
std::pair<double, int> exact_parts(Value number) {
  if (number.type() == Type::real) return {number.as_real() + 0.0, 0};  // The addition turns -0 into 0.
  const auto nearest = static_cast<double>(number.as_integer());
  if (std::abs(nearest) < 0x1p53) return {nearest, 0};
  return {nearest, static_cast<int>(static_cast<long double>(number.as_integer()) - nearest)};
}

// From 2^63 on, different integers round to one real. These are the exact digits of `spelled`, which stands for
// `number`, after their count; nothing for a smaller number.
std::string huge_digits(Value spelled, Value number) {
  if (rank_of(number) != Rank::number || std::abs(as_double(number)) < 0x1p63 || exact_parts(number).second != 0)
    return {};
  const Value exact = spelled.has_bytes() ? keep_long_integer(number, spelled.bytes()) : number;
  const std::string digits = exact.has_bytes()
                                 ? std::string(exact.bytes().substr(exact.bytes().starts_with('-') ? 1 : 0))
                                 : fmt::format("{:.0f}", std::abs(as_double(number)));
  return fmt::format("{:03}{}", digits.size(), digits);
}

std::weak_ordering order_resolved(Value a, Value b) {
  const Rank rank = rank_of(a);
  if (rank != rank_of(b)) return rank <=> rank_of(b);
  switch (rank) {
    case Rank::null: return std::weak_ordering::equivalent;
    case Rank::time: return a.as_time() <=> b.as_time();
    case Rank::number: {
      const auto left = exact_parts(a);
      const auto right = exact_parts(b);
      if (left == right) return std::weak_ordering::equivalent;
      return left < right ? std::weak_ordering::less : std::weak_ordering::greater;
    }
    default: return a.bytes() <=> b.bytes();
  }
}

// Of values that resolve to `left` and `right`.
std::weak_ordering order_exactly(Value a, Value left, Value b, Value right) {
  const std::weak_ordering order = order_resolved(left, right);
  if (order != 0 || rank_of(left) != Rank::number || std::abs(as_double(left)) < 0x1p63) return order;
  const std::weak_ordering by_size = huge_digits(a, left) <=> huge_digits(b, right);
  return as_double(left) < 0 ? 0 <=> by_size : by_size;
}

// A JSON integer beyond 64 bits: an identifier, which must not be rounded into its neighbours.
bool is_long_integer(Value value) {
  return value.type() == Type::numeral && value.bytes().size() > 18 &&
         value.bytes().find_first_of(".eE") == std::string_view::npos;
}

// A whole real becomes the integer that it equals.
Value canonical(Value value) {
  if (value.type() != Type::real) return value;
  const double real = value.as_real();
  if (real < -0x1p63 || real >= 0x1p63) return value;
  const auto whole = static_cast<int64_t>(real);
  return static_cast<double>(whole) == real ? Value::integer(whole) : value;
}

char* write_sort_text(char* out, std::string_view text) {
  // Bytes 0 and 1 take two bytes each, which leaves 0 to end the key.
  for (const char c : text) {
    if (static_cast<unsigned char>(c) <= 1) [[unlikely]] {
      *out++ = 1;
      *out++ = static_cast<char>(c + 1);
    } else {
      *out++ = c;
    }
  }
  *out++ = 0;
  return out;
}

}  // namespace

std::partial_ordering compare(Value a, Value b) {
  if (a.type() == Type::text && b.type() == Type::text) return a.bytes() <=> b.bytes();
  if (a.is_nested() || b.is_nested()) return std::partial_ordering::unordered;
  const Value left = basic(a);
  const Value right = basic(b);
  if (a.type() == Type::decimal && b.type() == Type::decimal && order_resolved(left, right) == 0) {
    return order_close_decimals(a, b);
  }
  if (rank_of(left) == rank_of(right) || (a.type() == Type::cell && b.type() == Type::cell)) {
    return order_exactly(a, left, b, right);
  }
  if (a.is_textual() && b.is_textual()) return a.bytes() <=> b.bytes();
  return std::partial_ordering::unordered;
}

bool equal(Value a, Value b) {
  if (a.is_textual() && b.is_textual()) return a.bytes() == b.bytes();
  if (a.is_nested() && b.is_nested()) {
    Buffer left;
    Buffer right;
    append_group_key(left, a);
    append_group_key(right, b);
    return left.view() == right.view();
  }
  if ((is_long_integer(a) && b.has_bytes()) || (is_long_integer(b) && a.has_bytes())) return a.bytes() == b.bytes();
  if (a.type() == Type::boolean && b.is_textual()) b = to_boolean(b);
  if (b.type() == Type::boolean && a.is_textual()) a = to_boolean(a);
  return compare(a, b) == 0;
}

uint64_t equality_hash(Value value) {
  if (value.is_nested()) {
    Buffer key;
    append_group_key(key, value);
    return hash_bytes(key.view());
  }
  Value plain = canonical(basic(value));
  if (plain.is_textual() && plain.bytes().size() <= 5) {
    if (const Value flag = to_boolean(plain); !flag.is_error()) plain = flag;
  }
  if (plain.has_bytes()) return hash_bytes(plain.bytes());
  const uint64_t bits = plain.bits();
  return XXH3_64bits(&bits, sizeof bits);
}

std::weak_ordering sort_order(Value a, Value b) { return order_exactly(a, resolved(a), b, resolved(b)); }

void append_sort_key(Buffer& key, Value value, bool descending) {
  constexpr uint64_t sign_bit = uint64_t{1} << 63;
  const Value spelled = std::exchange(value, resolved(value));
  const Rank rank = rank_of(value);
  const uint64_t flip = descending ? ~uint64_t{0} : 0;
  char* out = key.room(16 + (value.has_bytes() ? 2 * value.bytes().size() : 0));
  out = store(out, static_cast<uint8_t>(static_cast<uint8_t>(rank) ^ flip));
  if (rank == Rank::number) {
    const auto [nearest, rest] = exact_parts(value);
    const auto bits = std::bit_cast<uint64_t>(nearest);
    out = store(out, std::byteswap((nearest < 0 ? ~bits : bits | sign_bit) ^ flip));
    out = store(out, std::byteswap(static_cast<uint16_t>(static_cast<uint64_t>(rest + 0x8000) ^ flip)));
    if (std::abs(nearest) >= 0x1p63) [[unlikely]] {
      key.commit(out);
      for (const char c : huge_digits(spelled, value)) key.put(static_cast<char>(descending == (nearest < 0) ? c : ~c));
      return;
    }
  } else if (rank == Rank::time) {
    out = store(out, std::byteswap(value.bits() ^ sign_bit ^ flip));
  } else if (rank != Rank::null) {
    char* start = out;
    out = write_sort_text(out, value.bytes());
    if (descending) std::transform(start, out, start, [](char c) { return static_cast<char>(~c); });
  }
  key.commit(out);
}

void append_group_key(Buffer& key, Value value) {
  switch (value.type()) {
    case Type::null: return pack(key, Value());
    case Type::cell: return pack(key, Value::text(value.bytes()));
    case Type::numeral: return pack(key, is_long_integer(value) ? value : canonical(as_spelled(value)));
    case Type::real: return pack(key, canonical(value));
    case Type::real32:
    case Type::date: return pack(key, canonical(basic(value)));
    case Type::decimal: {
      const Value number = basic(value);
      const bool exact = number.type() == Type::integer || shortened(value).bytes().size() <= 16;
      return pack(key, exact ? number : shortened(value));
    }
    case Type::array:
    case Type::record:
      key.put(value.type());
      for (const Value item : elements_of(value)) append_group_key(key, item);
      return key.put(Type::error);  // No item starts with this.
    default: return pack(key, value);
  }
}

uint64_t hash_bytes(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

}  // namespace penstock
