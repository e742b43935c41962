#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/avro/schema.h"
#include "formats/encoding.h"

namespace penstock::avro {

// Writes rows as the schema says, matching their fields by name. For one thread.
class DatumWriter {
 public:
  enum class Fit : uint8_t {
    natural,    // Each value must have its natural type in the schema, and each field a place, even if it is NULL.
    converted,  // Failing that, a value is converted as `put_scalar` does.
  };

  // The schema outlives it.
  DatumWriter(const Schema& schema, Fit fit) : root_(schema.root()), fit_(fit) {}

  // False if the row does not fit, and then what it appended is to be discarded.
  bool write(const HeaderPtr& header, std::span<const Value> values, Buffer& out);
  // Why not, naming the field.
  std::string problem() const;

 private:
  bool put(const Node& type, Value value, Buffer& out);
  bool put_branch(const Node& type, Value value, Buffer& out);
  bool put_record(const Node& type, Value record, Buffer& out);
  bool put_items(const Node& type, Value nested, Buffer& out);
  // `slots` has a value for each field of the type.
  bool put_fields(const Node& type, std::span<const Value> slots, Buffer& out);
  std::span<Value> empty_slots(const Node& type);
  // For a field that the type lacks.
  bool may_leave_out(std::string_view name, Value value);
  bool refuse(const Node& type, Value value);

  const Node& root_;
  Fit fit_;
  HeaderPtr header_;
  std::vector<size_t> places_;  // Of that header's fields, among the root's.
  Arena arena_;
  size_t retries_ = 0;
  std::string problem_;
  std::vector<std::string> path_;  // To the problem, from the inside out.
};

}  // namespace penstock::avro
