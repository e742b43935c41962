#include "decode_target.h"
#include "formats/csv/table_start.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {  // NOLINT(readability-identifier-naming)
  const std::string file(data, size);
  if (size % 2 == 0) return penstock::fuzz_decoder("csv", file, 1 + size / 2);
  // A file is cut only after the sample that its header is found in.
  const std::string start = "a,b\n" + std::string(penstock::table_start_sample, 'x') + ",\n";
  return penstock::fuzz_decoder("csv", start + file, start.size() + size / (2 + size % 5));
}
