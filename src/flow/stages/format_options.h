#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "flow/lowering.h"
#include "formats/streams/compression.h"

// Values of options that files and messages share.
namespace penstock::flow {

struct CompressionName {
  static constexpr std::string_view form_name = "compression";
  static CompressionName parse(const Text& text);
  std::optional<Compression> chosen;
};

struct Delimiter {
  static constexpr std::string_view form_name = "character";
  static Delimiter parse(const Text& text);
  std::optional<char> character;
};

// The checked JSON of an Avro schema that is given as such or by its path. Empty if none is given.
std::string read_avro_schema(const Lowering& stage, const Text& schema);

}  // namespace penstock::flow
