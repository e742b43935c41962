#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/buffer.h"
#include "base/file_system.h"

namespace penstock {

// A few random letters and digits, for names that no other run has used.
std::string unique_suffix();

// Buffered output that appears whole or not at all. A file is written as `_tmp_…` beside its final name and renamed by
// `commit`; if it is destroyed first, it is removed. A pipe or device gets its bytes at once, unless they are held.
class PendingFile final : public File {
 public:
  // Makes the folders on the way. A file that replaces another is no more widely readable than that one.
  PendingFile(FileSystem& files, const std::string& path, unsigned permissions, std::string spill_folder);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() override;

  const std::string& path() const { return path_; }
  bool is_stream() const { return temporary_.empty(); }
  uint64_t size() const { return size_; }

  void write(std::string_view bytes) override;
  size_t read_at(uint64_t offset, std::span<char> into) override;
  size_t read(std::span<char> into) override;
  // Also gives up the descriptor and the buffer, like `rest`.
  void sync() override;

  // While held, a stream's bytes go to a spill file. They follow when it is released or committed.
  void hold(bool held);
  // Gives up the descriptor and the buffer until the next write.
  void rest();
  // After `sync`.
  void commit();

 private:
  // Errors speak of the name that the user gave, since the temporary file will be gone.
  void under_final_name(const std::function<void()>& action) const;
  File& open();
  void flush();
  void write_through(std::string_view bytes);

  FileSystem& files_;
  std::string path_;
  std::string target_;  // The path with links followed.
  std::string temporary_;
  std::string spill_folder_;
  std::unique_ptr<File> file_;
  std::unique_ptr<File> held_;
  std::unique_ptr<File> reader_;
  Buffer pending_;
  uint64_t size_ = 0;
  bool holding_ = false;
  bool committed_ = false;
};

}  // namespace penstock
