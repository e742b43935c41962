#pragma once

#include <set>
#include <string>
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

// The shortest spelling of a number in two's complement with the highest byte first.
inline std::string_view without_repeated_sign(std::string_view bytes) {
  while (bytes.size() > 1 && static_cast<int8_t>(bytes[0]) == static_cast<int8_t>(bytes[1]) >> 7)
    bytes.remove_prefix(1);
  return bytes;
}

void put_container_header(Buffer& out, std::string_view schema, Compression compression, std::string_view marker);

// Writes a record's next field as JSON, up to its type. Returns the name that it gave it, which Avro allows and which
// is now among `taken`.
std::string begin_nullable_field(Buffer& out, std::string_view name, std::set<std::string>& taken);

}  // namespace penstock::avro
