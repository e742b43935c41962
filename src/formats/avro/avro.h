#pragma once

#include "formats/format.h"

namespace penstock {

// Object container files.
std::unique_ptr<FileDecoder> open_avro(const FormatOptions& options, const DecodeRequest& request,
                                       const std::string& file_name);
std::unique_ptr<OutputFormat> avro_output(const FormatOptions& options);

// Decodes one bare datum at a time. `reader_schema` may be empty. Throws if a schema is not valid or they do not fit.
std::unique_ptr<ChunkDecoder> avro_datum_decoder(std::string_view schema, std::string_view reader_schema,
                                                 const DecodeRequest& request, const std::string& name);

// Throws an authoring Error if `json` is no Avro schema.
void check_avro_schema(std::string_view json);

}  // namespace penstock
