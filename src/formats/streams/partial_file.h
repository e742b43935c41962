#pragma once

#include <stdexcept>

#include "base/file_system.h"

namespace penstock {

// The base of a view of another file that is only read or only written.
class PartialFile : public File {
 public:
  size_t read_at(uint64_t /*offset*/, std::span<char> /*into*/) override { refuse(); }
  size_t read(std::span<char> /*into*/) override { refuse(); }
  void write(std::string_view /*bytes*/) override { refuse(); }
  void sync() override { refuse(); }

 private:
  [[noreturn]] static void refuse() { throw std::logic_error("a view of a file was used in a way that it lacks"); }
};

}  // namespace penstock
