#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "flow/field_types.h"
#include "runtime/sink.h"

namespace penstock::flow {

struct InferredField {
  std::string path;               // As a FieldPath spells it.
  std::optional<FieldType> type;  // None if it was always NULL, or had values of several types.
  std::string format;
  std::string locale;
  std::string doubt;    // It quotes no value.
  uint64_t values = 0;  // How many were not NULL.
};

// The fields of these records in the order first seen, so each nested one comes after its record.
std::vector<InferredField> infer_fields(std::span<const Value> records);

// Looks at rows and, on commit, sets `proposal` to YAML that declares their fields, with a comment on each doubt.
std::unique_ptr<Sink> make_inference_sink(std::string& proposal);

}  // namespace penstock::flow
