#pragma once

#include "formats/format.h"

namespace penstock {

// Object container files.
std::unique_ptr<FileDecoder> open_avro(const FormatOptions& options, const DecodeRequest& request,
                                       const std::string& file_name);
std::unique_ptr<OutputFormat> avro_output(const FormatOptions& options);

// Throws an authoring Error if `json` is no Avro schema.
void check_avro_schema(std::string_view json);

}  // namespace penstock
