#include "formats/streams/compression.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <fmt/format.h>
#include <lzma.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <bit>
#include <new>

#include "base/error.h"
#include "base/file_system.h"

namespace penstock {
namespace {

using Outcome = Decompressor::Outcome;

struct Naming {
  std::string_view name;
  std::string_view extension;
};
// In the order of the enum.
constexpr Naming namings[] = {{"none", ""}, {"gzip", "gz"}, {"zstd", "zst"}, {"bzip2", "bz2"},
                              {"xz", "xz"}, {"snappy", ""}, {"deflate", ""}};

// Twice as fast as zlib's default, for files about a tenth larger.
constexpr int deflate_level = 3;

int zlib_window(Compression compression) { return compression == Compression::gzip ? 16 + MAX_WBITS : -MAX_WBITS; }

// With settings that are fixed and room that suffices, only memory can be lacking.
void require(bool succeeded) {
  if (!succeeded) throw std::bad_alloc();
}

// zlib, bzip2 and xz name the members of their streams alike.
template <class Stream, class Call>
auto advance(Stream& stream, std::string_view& in, std::span<char>& out, Call call) {
  constexpr size_t most = size_t{1} << 30;
  stream.next_in = reinterpret_cast<decltype(stream.next_in)>(const_cast<char*>(in.data()));
  stream.avail_in = static_cast<unsigned>(std::min(in.size(), most));
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = static_cast<unsigned>(std::min(out.size(), most));
  const auto status = call();
  in.remove_prefix(std::min(in.size(), most) - stream.avail_in);
  out = out.subspan(std::min(out.size(), most) - stream.avail_out);
  return status;
}

class ZlibDecompressor final : public Decompressor {
 public:
  explicit ZlibDecompressor(int window) { require(inflateInit2(&stream_, window) == Z_OK); }
  ~ZlibDecompressor() override { inflateEnd(&stream_); }

  void start() override { inflateReset(&stream_); }
  Outcome step(std::string_view& in, std::span<char>& out) override {
    const int status = advance(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (status == Z_STREAM_END) return Outcome::member_ended;
    return status == Z_OK || status == Z_BUF_ERROR ? Outcome::going : Outcome::damaged;
  }

 private:
  z_stream stream_{};
};

class ZstdDecompressor final : public Decompressor {
 public:
  ZstdDecompressor() : context_(ZSTD_createDCtx()) {
    require(context_ != nullptr);
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, std::countr_zero(max_decompression_window));
  }
  ~ZstdDecompressor() override { ZSTD_freeDCtx(context_); }

  void start() override { ZSTD_DCtx_reset(context_, ZSTD_reset_session_only); }
  Outcome step(std::string_view& in, std::span<char>& out) override {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &to, &from);
    in.remove_prefix(from.pos);
    out = out.subspan(to.pos);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge) return Outcome::too_large;
    if (ZSTD_isError(status) != 0) return Outcome::damaged;
    return status == 0 ? Outcome::member_ended : Outcome::going;
  }

 private:
  ZSTD_DCtx* context_;
};

class Bzip2Decompressor final : public Decompressor {
 public:
  ~Bzip2Decompressor() override { BZ2_bzDecompressEnd(&stream_); }

  void start() override {
    BZ2_bzDecompressEnd(&stream_);
    require(BZ2_bzDecompressInit(&stream_, 0, 0) == BZ_OK);
  }
  Outcome step(std::string_view& in, std::span<char>& out) override {
    const int status = advance(stream_, in, out, [&] { return BZ2_bzDecompress(&stream_); });
    if (status == BZ_STREAM_END) return Outcome::member_ended;
    return status == BZ_OK ? Outcome::going : Outcome::damaged;
  }

 private:
  bz_stream stream_{};
};

class XzDecompressor final : public Decompressor {
 public:
  ~XzDecompressor() override { lzma_end(&stream_); }

  void start() override { require(lzma_stream_decoder(&stream_, max_decompression_window, 0) == LZMA_OK); }
  Outcome step(std::string_view& in, std::span<char>& out) override {
    const lzma_ret status = advance(stream_, in, out, [&] { return lzma_code(&stream_, LZMA_RUN); });
    if (status == LZMA_STREAM_END) return Outcome::member_ended;
    if (status == LZMA_MEMLIMIT_ERROR) return Outcome::too_large;
    return status == LZMA_OK || status == LZMA_BUF_ERROR ? Outcome::going : Outcome::damaged;
  }

 private:
  lzma_stream stream_{};
};

size_t compress_zlib(Compression compression, std::string_view bytes, std::span<char> room) {
  z_stream stream{};
  require(deflateInit2(&stream, deflate_level, Z_DEFLATED, zlib_window(compression), 8, Z_DEFAULT_STRATEGY) == Z_OK);
  const int status = advance(stream, bytes, room, [&] { return deflate(&stream, Z_FINISH); });
  deflateEnd(&stream);
  require(status == Z_STREAM_END && bytes.empty());
  return stream.total_out;
}

size_t compress_zstd(std::string_view bytes, std::span<char> room) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  require(context != nullptr);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t size = ZSTD_compress2(context.get(), room.data(), room.size(), bytes.data(), bytes.size());
  require(ZSTD_isError(size) == 0);
  return size;
}

size_t compress_bzip2(std::string_view bytes, std::span<char> room) {
  auto size = static_cast<unsigned>(room.size());
  char* from = const_cast<char*>(bytes.empty() ? "" : bytes.data());
  require(BZ2_bzBuffToBuffCompress(room.data(), &size, from, static_cast<unsigned>(bytes.size()), 9, 0, 0) == BZ_OK);
  return size;
}

size_t compress_xz(std::string_view bytes, std::span<char> room) {
  constexpr uint32_t preset = 1;  // Its window of 1 MiB covers a whole member.
  size_t size = 0;
  require(lzma_easy_buffer_encode(preset, LZMA_CHECK_CRC32, nullptr, reinterpret_cast<const uint8_t*>(bytes.data()),
                                  bytes.size(), reinterpret_cast<uint8_t*>(room.data()), &size,
                                  room.size()) == LZMA_OK);
  return size;
}

}  // namespace

std::string_view name_of(Compression compression) { return namings[static_cast<size_t>(compression)].name; }
std::string_view extension_of(Compression compression) { return namings[static_cast<size_t>(compression)].extension; }

std::vector<std::string> compression_names() {
  std::vector<std::string> names;
  for (const Naming& naming : namings) names.emplace_back(naming.name);
  return names;
}

Compression compression_by_name(std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == "gzip") return Compression::gzip;
  if (extension == "zstd") return Compression::zstd;
  const auto* found = std::ranges::find(namings, extension, &Naming::extension);
  return found == std::end(namings) ? Compression::none : static_cast<Compression>(found - namings);
}

void check_whole_file_compression(Compression compression) {
  if (compression == Compression::none || !extension_of(compression).empty()) return;
  throw Error::authoring(fmt::format("Only the blocks of Avro and Parquet have {} compression", name_of(compression)),
                         {}, "For a whole file choose gzip, zstd, bzip2 or xz.");
}

void compress(Compression compression, std::string_view bytes, Buffer& out) {
  // Snappy's worst case is the worst of all, but for bzip2's fixed part.
  const size_t bound = snappy::MaxCompressedLength(bytes.size()) + 1024;
  const std::span<char> room(out.room(bound), bound);
  size_t size = 0;
  switch (compression) {
    case Compression::none: size = bytes.copy(room.data(), bytes.size()); break;
    case Compression::gzip:
    case Compression::deflate: size = compress_zlib(compression, bytes, room); break;
    case Compression::zstd: size = compress_zstd(bytes, room); break;
    case Compression::bzip2: size = compress_bzip2(bytes, room); break;
    case Compression::xz: size = compress_xz(bytes, room); break;
    case Compression::snappy: snappy::RawCompress(bytes.data(), bytes.size(), room.data(), &size); break;
  }
  out.commit(room.data() + size);
}

std::unique_ptr<Decompressor> Decompressor::make(Compression compression) {
  switch (compression) {
    case Compression::gzip:
    case Compression::deflate: return std::make_unique<ZlibDecompressor>(zlib_window(compression));
    case Compression::zstd: return std::make_unique<ZstdDecompressor>();
    case Compression::bzip2: return std::make_unique<Bzip2Decompressor>();
    case Compression::xz: return std::make_unique<XzDecompressor>();
    case Compression::none:
    case Compression::snappy: break;
  }
  return nullptr;
}

BlockDecompressor::BlockDecompressor(Compression compression, size_t max_size)
    : members_(Decompressor::make(compression)), max_size_(max_size) {}

Outcome BlockDecompressor::decompress(std::string_view block, Buffer& out) {
  out.clear();
  if (!members_) {
    size_t size = 0;
    if (!snappy::GetUncompressedLength(block.data(), block.size(), &size)) return Outcome::damaged;
    if (size > max_size_) return Outcome::too_large;
    out.resize(size);
    return snappy::RawUncompress(block.data(), block.size(), out.data()) ? Outcome::member_ended : Outcome::damaged;
  }
  members_->start();
  for (;;) {
    const size_t wanted = std::min(std::max(out.size(), size_t{256} << 10), max_size_ + 1 - out.size());
    std::span<char> room(out.room(wanted), wanted);
    const Outcome outcome = members_->step(block, room);
    out.commit(room.data());
    if (out.size() > max_size_) return Outcome::too_large;
    if (outcome != Outcome::going) return outcome;
    if (block.empty() && !room.empty()) return Outcome::damaged;
  }
}

}  // namespace penstock
