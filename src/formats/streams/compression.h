#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"

namespace penstock {

enum class Compression : uint8_t { none, gzip, zstd, bzip2, xz, snappy, deflate };

std::string_view name_of(Compression compression);
// In the order of the enum.
std::vector<std::string> compression_names();
// Without the dot. Empty for those that are used only within another format.
std::string_view extension_of(Compression compression);
// What the last extension of a path says.
Compression compression_by_name(std::string_view path);

// Throws an authoring Error for one that has no extension.
void check_whole_file_compression(Compression compression);

// Appends `bytes` as one member. Members of those that have an extension can follow one another in a file.
void compress(Compression compression, std::string_view bytes, Buffer& out);

// Decompresses members a little at a time. For one thread.
class Decompressor {
 public:
  enum class Outcome : uint8_t { going, member_ended, damaged, too_large };

  // Not for `none` or `snappy`.
  static std::unique_ptr<Decompressor> make(Compression compression);

  Decompressor() = default;
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  virtual ~Decompressor() = default;

  // Comes before each member.
  virtual void start() = 0;
  // Moves both views past what it used.
  virtual Outcome step(std::string_view& in, std::span<char>& out) = 0;
};

// The memory that a member may ask for to look back in.
inline constexpr size_t max_decompression_window = size_t{128} << 20;

// Decompresses blocks that each hold one member. For one thread.
class BlockDecompressor {
 public:
  BlockDecompressor(Compression compression, size_t max_size);
  // Replaces the content of `out`. Never gives `going`.
  Decompressor::Outcome decompress(std::string_view block, Buffer& out);

 private:
  std::unique_ptr<Decompressor> members_;  // Null for Snappy.
  size_t max_size_;
};

}  // namespace penstock
