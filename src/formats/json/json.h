#pragma once

#include "formats/format.h"

namespace penstock {

// Reads objects one after another, on a line each or not, or in arrays.
std::unique_ptr<FileDecoder> open_json(const FormatOptions& options, const DecodeRequest& request,
                                       const std::string& file_name);
std::unique_ptr<OutputFormat> json_output(const FormatOptions& options);

// The layout of raw rows that are a JSON object's text.
uint32_t json_layout();

}  // namespace penstock
