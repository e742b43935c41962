#pragma once

#include <string_view>

#include "formats/streams/compression.h"
#include "formats/typed/varint.h"

// What reading and writing Avro share.
namespace penstock::avro {

inline constexpr std::string_view magic = "Obj\x01";
inline constexpr size_t marker_size = 16;
inline constexpr std::string_view schema_key = "avro.schema";
inline constexpr std::string_view codec_key = "avro.codec";
// A field's property, for a name that Avro does not allow.
inline constexpr std::string_view true_name_key = "penstock.name";

struct Codec {
  std::string_view name;
  Compression compression;
};
inline constexpr Codec codecs[] = {{"null", Compression::none},     {"deflate", Compression::deflate},
                                   {"snappy", Compression::snappy}, {"zstandard", Compression::zstd},
                                   {"bzip2", Compression::bzip2},   {"xz", Compression::xz}};

// What follows a Snappy block, as it lies in memory.
uint32_t snappy_checksum(std::string_view plain);

inline void put_sized(Buffer& out, std::string_view bytes) {
  put_zigzag(out, static_cast<int64_t>(bytes.size()));
  out.append(bytes);
}

}  // namespace penstock::avro
