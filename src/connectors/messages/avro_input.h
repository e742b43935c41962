#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/messages/schema_registry.h"
#include "formats/documents.h"

namespace penstock {

// Reads messages that each hold one datum, by the schema that their framing leads to.
class AvroInput {
 public:
  // The arguments outlive it. Throws if a schema that is known beforehand cannot be had or used.
  AvroInput(const PayloadFormat& format, const DecodeRequest& request, const Surroundings& surroundings);

  // At each call of the decoder, `headers` holds the packed headers of each document's message.
  std::unique_ptr<DocumentDecoder> make_decoder(const std::vector<std::string_view>& headers);

 private:
  const PayloadFormat& format_;
  const DecodeRequest& request_;
  std::optional<SchemaRegistry> registry_;
  std::string bare_schema_;
};

}  // namespace penstock
