#pragma once

#include "formats/format.h"

namespace penstock {

std::unique_ptr<FileDecoder> open_csv(const FormatOptions& options, const DecodeRequest& request,
                                      const std::string& file_name);
// For rows whose header is known. It keeps empty rows.
std::unique_ptr<ChunkDecoder> make_csv_decoder(const RecordFormat& format, const DecodeRequest& request,
                                               const std::string& file_name);
// Exact RFC 4180. NULL is an empty cell, and empty text is `""`.
std::unique_ptr<OutputFormat> csv_output(const FormatOptions& options);

}  // namespace penstock
