#include "decode_target.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {  // NOLINT(readability-identifier-naming)
  return penstock::fuzz_decoder("avro", {data, size}, 1 + size % 97);
}
