#include "connectors/file/record_file.h"

#include <xxhash.h>

#include <array>

#include "base/buffer.h"
#include "base/interrupt.h"

namespace penstock {
namespace {

using Head = std::array<char, 17>;

Head head_of(RecordKind kind, std::string_view content) {
  Head head{};
  const uint64_t checksum = XXH3_64bits_withSeed(content.data(), content.size(), static_cast<uint8_t>(kind));
  store(store(store(head.data(), kind), uint64_t{content.size()}), checksum);
  return head;
}

}  // namespace

void write_record(File& out, RecordKind kind, std::string_view content) {
  const Head head = head_of(kind, content);
  out.write({head.data(), head.size()});
  out.write(content);
}

bool read_records(File& in, uint64_t size, const std::function<void(RecordKind, std::string_view)>& use) {
  Buffer content;
  for (uint64_t offset = 0; offset < size; offset += content.size()) {
    throw_if_interrupted();
    Head head{};
    if (size - offset < head.size() || in.read_at(offset, head) < head.size()) return false;
    offset += head.size();
    const auto kind = load<RecordKind>(head.data());
    const auto content_size = load<uint64_t>(head.data() + sizeof kind);
    if (content_size > size - offset) return false;
    content.resize(content_size);
    in.read_at(offset, {content.data(), content.size()});
    if (head != head_of(kind, content.view())) return false;
    use(kind, content.view());
  }
  return true;
}

}  // namespace penstock
