#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "formats/avro/scalars.h"

namespace penstock::avro {

// A schema that grows to fit the rows that it is shown, for a writer that cannot wait to see them all. Every field is
// a union with null, and growing only adds fields and branches, so each version reads what earlier ones wrote.
class DerivedSchema {
 public:
  // Fields and arrays, at all depths.
  static constexpr size_t max_parts = 2000;

  // None unless `json` made it.
  static std::optional<DerivedSchema> from_json(std::string_view json);

  // Grows as far as it can. The row may still not fit, as a union has no room for both a long and a timestamp. False,
  // and then it is spoiled, if that takes over `max_parts`.
  bool widen(std::span<const std::string> names, std::span<const Value> values);
  std::string json() const;

 private:
  struct Part;
  struct Branch {
    ScalarType type;
    std::vector<Part> parts;  // A record's fields, or an array's one kind of element.
  };
  struct Part {
    std::string name;
    std::vector<Branch> branches;  // Besides null.
  };

  void widen(Part& part, Value value);
  template <class Fields>
  void widen_record(Branch& record, Fields fields);
  bool restore(Branch& branch, const Node& node);
  static void write(Buffer& out, const Branch& branch, const std::string& name);
  static void write(Buffer& out, const Part& part, const std::string& name);

  Branch root_{{Kind::record}};
  size_t parts_ = 0;
};

}  // namespace penstock::avro
