#include "connectors/messages/schema_id.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <utility>

#include "base/limits.h"
#include "data/json_text.h"
#include "formats/avro/schema.h"

namespace penstock {
namespace {

// By the first byte; 0 for one that the framing lacks.
constexpr std::array<size_t, 4> confluent_sizes = {5, 17};
constexpr std::array<size_t, 4> cloudera_sizes = {0, 13, 9, 5};

template <class Number>
Number number_at(std::string_view bytes, size_t offset) {
  return std::byteswap(load<Number>(bytes.data() + offset));
}

template <class... Numbers>
std::string bytes_of(Numbers... numbers) {
  Buffer bytes;
  (bytes.put(std::byteswap(numbers)), ...);
  return std::string(bytes.view());
}

}  // namespace

std::string SchemaId::describe() const {
  if (version) return fmt::format("version {} of the schema with the metadata id {}", *version, metadata);
  return guid.empty() ? fmt::format("the schema with the id {}", number) : "the schema with the GUID " + guid;
}

std::string_view schema_id_at(std::string_view bytes, Framing framing) {
  const auto& sizes = framing == Framing::confluent ? confluent_sizes : cloudera_sizes;
  if (bytes.empty() || static_cast<uint8_t>(bytes[0]) >= sizes.size()) return {};
  const size_t size = sizes[static_cast<uint8_t>(bytes[0])];
  return bytes.substr(0, size <= bytes.size() ? size : 0);
}

SchemaId read_schema_id(std::string_view id, Framing framing) {
  if (id[0] == 0 || id[0] == 3) return {number_at<int32_t>(id, 1)};
  if (id[0] == 2) return {number_at<int64_t>(id, 1)};
  if (framing != Framing::confluent)
    return {.metadata = number_at<int64_t>(id, 1), .version = number_at<int32_t>(id, 9)};
  Arena arena;
  return {.guid = std::string(uuid_text(id.substr(1), arena).bytes())};
}

std::string write_schema_id(const SchemaId& id, Framing framing) {
  const auto small = static_cast<int32_t>(id.number);
  if (framing == Framing::confluent) return bytes_of(char{0}, small);
  if (framing == Framing::cloudera_1) return bytes_of(char{1}, id.metadata, id.version.value_or(0));
  return framing == Framing::cloudera_3 && small == id.number ? bytes_of(char{3}, small) : bytes_of(char{2}, id.number);
}

std::string_view schema_id_header(Framing framing) {
  return framing == Framing::confluent ? "__value_schema_id" : "value.schema.version.id";
}

bool is_sent_unsized(std::string_view schema, Framing framing) {
  Arena arena;
  Value type = parse_json(schema, arena, deepest_nesting);
  if (type.type() == Type::record) type = avro::member(type, "type");
  if (!has_schema_id(framing) || !type.is_textual()) return false;
  return type.bytes() == "bytes" || (type.bytes() == "string" && framing != Framing::confluent);
}

}  // namespace penstock
