#pragma once

#include "formats/format.h"

namespace penstock {

// Each line is a row with the one field `text`.
std::unique_ptr<FileDecoder> open_text(const FormatOptions& options, const DecodeRequest& request,
                                       const std::string& file_name);
// Writes each row's one field as a line.
std::unique_ptr<OutputFormat> text_output(const FormatOptions& options);

}  // namespace penstock
