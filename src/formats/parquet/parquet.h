#pragma once

#include "formats/format.h"

namespace penstock {

std::unique_ptr<TableDecoder> open_parquet(File& file, uint64_t size, const DecodeRequest& request,
                                           const std::string& file_name);
std::unique_ptr<OutputFormat> parquet_output(const FormatOptions& options);

}  // namespace penstock
