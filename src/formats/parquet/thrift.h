#pragma once

#include <string_view>

#include "formats/typed/varint.h"

namespace penstock::parquet {

// Writes one structure in Thrift's compact protocol. Fields are given by their numbers, ascending and at most 15 apart.
class Thrift {
 public:
  enum class Wire : uint8_t { true_ = 1, false_ = 2, i32 = 5, i64 = 6, binary = 8, list = 9, structure = 12 };

  // `fill` takes a Thrift and gives it the fields.
  template <class Fill>
  static void write(Buffer& out, Fill fill) {
    Thrift fields(out);
    fill(fields);
    out.put('\0');
  }

  void boolean(int id, bool value) { field(id, value ? Wire::true_ : Wire::false_); }
  template <class Number>
  void i32(int id, Number value) {
    put_zigzag(field(id, Wire::i32), static_cast<int32_t>(value));
  }
  void i64(int id, uint64_t value) { put_zigzag(field(id, Wire::i64), static_cast<int64_t>(value)); }
  void binary(int id, std::string_view bytes) { put_binary(field(id, Wire::binary), bytes); }
  template <class Fill>
  void structure(int id, Fill fill) {
    write(field(id, Wire::structure), fill);
  }
  void empty_structure(int id) { field(id, Wire::structure).put('\0'); }
  // Returns where the elements are then to be written.
  Buffer& list(int id, Wire element, size_t count) {
    constexpr size_t long_list = 15;
    field(id, Wire::list).put(static_cast<uint8_t>(std::min(count, long_list) << 4 | static_cast<uint8_t>(element)));
    if (count >= long_list) put_varint(out_, count);
    return out_;
  }

  static void put_binary(Buffer& out, std::string_view bytes) {
    put_varint(out, bytes.size());
    out.append(bytes);
  }

 private:
  explicit Thrift(Buffer& out) : out_(out) {}

  Buffer& field(int id, Wire wire) {
    out_.put(static_cast<uint8_t>((id - std::exchange(last_id_, id)) << 4 | static_cast<uint8_t>(wire)));
    return out_;
  }

  Buffer& out_;
  int last_id_ = 0;
};

}  // namespace penstock::parquet
