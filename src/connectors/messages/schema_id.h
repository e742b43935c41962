#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/messages/payload.h"

// The bytes by which a message names its schema in a registry: one that tells their form, then big-endian numbers.
namespace penstock {

struct SchemaId {
  int64_t number = 0;  // Confluent's id, or Cloudera's of a version.
  // Cloudera's first protocol has these two instead.
  int64_t metadata = 0;
  std::optional<int32_t> version;
  std::string guid;  // Newer clients of Confluent's have this instead.

  // For people.
  std::string describe() const;
};

inline bool has_schema_id(Framing framing) { return framing >= Framing::confluent; }

// The id that `bytes` start with; empty if they do not.
std::string_view schema_id_at(std::string_view bytes, Framing framing);
SchemaId read_schema_id(std::string_view id, Framing framing);
// `id` has all its numbers.
std::string write_schema_id(const SchemaId& id, Framing framing);
// The header that holds the id, if the value does not.
std::string_view schema_id_header(Framing framing);

// Whether the schema is a lone string or bytes that this framing sends without its length.
bool is_sent_unsized(std::string_view schema, Framing framing);

}  // namespace penstock
