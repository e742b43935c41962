#pragma once

#include "data/packing.h"
#include "formats/encoding.h"

namespace penstock {

// A FileEncoder whose file another one can go on with, in a later run. Every format's is one.
class ResumableEncoder : public FileEncoder {
 public:
  static std::unique_ptr<ResumableEncoder> make(const OutputFormat& format);

  // After `finish` and any `rewrite`; for uncompressed text, at any time. Later versions must read what it writes.
  virtual void save(Buffer& /*state*/) const {}
  // On a new encoder.
  virtual void restore(Unpacker& /*state*/) {}
  // After restoring what was saved of a finished file: writes its rows to `out`, so that more can follow.
  virtual void reopen(File& finished, uint64_t size, File& out);
};

}  // namespace penstock
