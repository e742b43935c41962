#include "formats/layouts.h"

#include <mutex>

#include "base/error.h"
#include "data/layout_table.h"
#include "formats/streams/compression.h"

// Saved as a byte that says how the rest is stored, then packed bytes: each layout's id and packed description.
namespace penstock {
namespace {

enum class Storage : uint8_t { plain = 1, zstd = 2 };
constexpr size_t max_plain_size = 1024;

struct LayoutKind {
  std::string_view name;
  std::unique_ptr<RowLayout> (*make)(std::string_view details);
};

constexpr LayoutKind kinds[] = {{"json", make_json_layout},
                                {"text", make_text_layout},
                                {"csv", make_csv_layout},
                                {"avro ", make_avro_layout},
                                {"packed", make_packed_layout}};

Error unreadable() {
  return Error::failure("The checkpoint holds rows in a form that this version cannot read",
                        "Resume with the version of Penstock that wrote it, or a later one.");
}

std::unique_ptr<RowLayout> rebuild(std::string_view description) {
  for (const auto& [name, make] : kinds) {
    if (description.starts_with(name)) return make(description.substr(name.size()));
  }
  throw unreadable();
}

// Layouts are few and seldom new, so their saved form is kept from one checkpoint to the next.
class SavedForm {
 public:
  void append_to(Buffer& out) {
    const std::scoped_lock lock(mutex_);
    const std::vector<NumberedLayout> added = known_layouts(count_);
    count_ += added.size();
    for (const auto& [id, description] : added) {
      plain_.put(id);
      pack_bytes(plain_, description);
    }
    const bool is_short = plain_.size() <= max_plain_size;
    if (!is_short && !added.empty()) {
      compressed_.clear();
      compress(Compression::zstd, plain_.view(), compressed_);
    }
    out.put(is_short ? Storage::plain : Storage::zstd);
    pack_bytes(out, (is_short ? plain_ : compressed_).view());
  }

 private:
  std::mutex mutex_;
  size_t count_ = 0;
  Buffer plain_;
  Buffer compressed_;
};

}  // namespace

void save_layouts(Buffer& out) {
  static SavedForm saved;
  saved.append_to(out);
}

void restore_layouts(Unpacker& in) {
  const auto storage = in.get<Storage>();
  if (storage != Storage::plain && storage != Storage::zstd) throw unreadable();
  std::string_view bytes = in.bytes();
  Buffer plain;
  if (storage == Storage::zstd) {
    const auto outcome = BlockDecompressor(Compression::zstd, UINT32_MAX).decompress(bytes, plain);
    if (outcome != Decompressor::Outcome::member_ended) throw unreadable();
    bytes = plain.view();
  }
  for (Unpacker layouts(bytes); !layouts.done();) {
    const auto id = layouts.get<uint32_t>();
    const std::string_view description = layouts.bytes();
    adopt_layout({id, std::string(description)}, [&] { return rebuild(description); });
  }
}

}  // namespace penstock
