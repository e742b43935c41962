#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "base/file_system.h"

namespace penstock {

// What identifies the bytes of a followed file that have been seen: hashes of the first and of the last of them.
struct Marks {
  static constexpr size_t span = size_t{4} << 10;

  uint64_t hole = 0;  // Zeros at its start, where a writer kept its offset through a truncation. They are not counted.
  uint64_t seen = 0;
  uint64_t head = 0;
  uint64_t tail = 0;
};

// Reads a file that grows, and gives no bytes unless those seen before them are still there. For one thread.
class MarkedFile final : public File {
 public:
  // `is_rewritten` at once, unless the file has these marks.
  MarkedFile(std::unique_ptr<File> file, const Marks& marks);

  // Reads the first bytes, as far as they are there.
  void look();
  bool has_unseen_bytes();
  bool is_rewritten() const { return is_rewritten_; }
  Marks marks() const;
  const std::string& head() const { return head_; }

  size_t read_at(uint64_t offset, std::span<char> into) override;
  size_t read(std::span<char> /*into*/) override { std::unreachable(); }
  void write(std::string_view /*bytes*/) override { std::unreachable(); }
  void sync() override {}

 private:
  std::string bytes_at(uint64_t offset, size_t count);
  void load_ends();
  void pass_hole();

  std::unique_ptr<File> file_;
  uint64_t hole_;
  uint64_t seen_;
  std::string head_;
  std::string tail_;
  bool is_rewritten_ = false;
};

}  // namespace penstock
