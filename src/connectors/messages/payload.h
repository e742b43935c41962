#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "connectors/http/http_settings.h"
#include "formats/streams/compression.h"

namespace penstock {

enum class PayloadKind : uint8_t { json, csv, text, avro };

// How a message of Avro says what its schema is.
enum class Framing : uint8_t {
  container,  // It is a whole Avro file.
  bare,       // It does not: it is one datum.
  confluent,
  // These three are alike when reading, where a message's first byte tells them apart.
  cloudera_1,
  cloudera_2,
  cloudera_3,
};

enum class RegistryApi : uint8_t { confluent, cloudera };

struct RegistryConfig {
  std::string url;
  RegistryApi api = RegistryApi::confluent;
  HttpSettings http;
};

// What the values of messages hold. The default is JSON. Connectors pass it on without looking inside.
struct PayloadFormat {
  PayloadKind kind = PayloadKind::json;
  Compression compression = Compression::none;

  // CSV.
  std::optional<char> delimiter;
  bool has_header = true;            // Each message starts with the names of its fields.
  std::vector<std::string> columns;  // Reading: those names, if it does not.

  // Avro.
  Framing framing = Framing::container;
  bool id_in_header = false;  // Writing: the schema's id goes in a header instead of before the datum.
  std::string schema;         // JSON. Empty if the messages, the registry or the rows say.
  std::string reader_schema;
  std::optional<RegistryConfig> registry;
  std::string subject;
  std::optional<uint64_t> version;  // Of the subject, instead of its latest.
};

}  // namespace penstock
