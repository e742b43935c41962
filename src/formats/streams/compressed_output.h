#pragma once

#include <memory>

#include "formats/encoding.h"
#include "formats/streams/compression.h"

namespace penstock {

// The files of a text format, compressed as a series of members.
std::unique_ptr<OutputFormat> compressed_output(std::unique_ptr<OutputFormat> text, Compression compression);

}  // namespace penstock
