#include "formats/resumable_encoder.h"

#include <algorithm>

#include "base/error.h"
#include "base/interrupt.h"

namespace penstock {

std::unique_ptr<ResumableEncoder> ResumableEncoder::make(const OutputFormat& format) {
  std::unique_ptr<FileEncoder> encoder = format.make_file_encoder();
  if (dynamic_cast<ResumableEncoder*>(encoder.get()) == nullptr) throw std::logic_error("a format cannot be resumed");
  return std::unique_ptr<ResumableEncoder>(static_cast<ResumableEncoder*>(encoder.release()));
}

void ResumableEncoder::reopen(File& finished, uint64_t size, File& out) {
  constexpr uint64_t block_size = uint64_t{1} << 20;
  Buffer block;
  for (uint64_t offset = 0; offset < size; offset += block.size()) {
    throw_if_interrupted();
    block.resize(std::min(block_size, size - offset));
    if (finished.read_at(offset, {block.data(), block.size()}) < block.size()) {
      throw Error::failure("The output of the last run was cut short while rows were being added to it");
    }
    out.write(block.view());
  }
}

}  // namespace penstock
