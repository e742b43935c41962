#include "data/packing.h"

namespace penstock {

void pack_bytes(Buffer& out, std::string_view bytes) {
  out.put(Type::text);
  if (bytes.size() < long_length_mark) {
    out.put(static_cast<uint8_t>(bytes.size()));
  } else {
    out.put(long_length_mark);
    out.put(static_cast<uint32_t>(bytes.size()));
  }
  out.append(bytes);
}

}  // namespace penstock
