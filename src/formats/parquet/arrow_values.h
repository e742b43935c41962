#pragma once

#include <arrow/c/abi.h>

#include <string>
#include <vector>

#include "base/arena.h"
#include "data/value.h"
#include "formats/typed/stored_values.h"

namespace penstock::parquet {

// Reads the values of Arrow arrays of one type. Thread-safe.
class ArrowType {
 public:
  // Throws a std::runtime_error for a type that has no Value, or is nested deeper than `max_depth`.
  ArrowType(const ArrowSchema& schema, size_t max_depth);

  // Appends a value, packed. Returns null, or the fault of a value for which it wrote NULL.
  const char* pack_value(const ArrowArray& array, int64_t index, Buffer& out, Arena& scratch) const;

 private:
  enum class Kind : uint8_t {
    null,
    boolean,
    signed_,
    unsigned_,
    real,
    decimal,
    timestamp,
    time_of_day,
    bytes,
    bytes_view,
    fixed_bytes,
    uuid,
    dictionary,
    list,
    fixed_list,
    map,
    record
  };

  bool parse_format(std::string_view format);
  int64_t integer_at(const ArrowArray& array, int64_t at) const;
  std::string_view bytes_at(const ArrowArray& array, int64_t at) const;
  Value scalar_at(const ArrowArray& array, int64_t at, Arena& scratch) const;
  const char* pack_nested(const ArrowArray& array, int64_t at, Buffer& out, Arena& scratch) const;
  const char* pack_entry(const ArrowArray& entries, int64_t index, Buffer& out, Arena& scratch) const;

  std::string name_;
  Kind kind_ = Kind::null;
  int64_t width_ = 0;  // In bytes, of a value, offset or index; or the elements of a fixed list.
  bool is_text_ = false;
  int scale_ = 0;
  TimeUnit unit_ = TimeUnit::day;
  std::vector<ArrowType> children_;
};

}  // namespace penstock::parquet
