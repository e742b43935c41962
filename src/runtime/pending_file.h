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
// `commit`; if it is destroyed first, it is removed, unless it was kept. A pipe or device gets its bytes at once,
// unless they are held.
class PendingFile final : public File {
 public:
  static constexpr std::string_view name_start = "_tmp_";
  struct Names {
    std::string path;
    std::string target;     // The path with links followed.
    std::string temporary;  // Empty for a stream.
  };
  // Told the folder that the file is about to be created in. Returns what follows `name_start` in its name.
  using Mark = std::function<std::string(const std::string& folder)>;

  // Makes the folders on the way. A file that replaces another is no more widely readable than that one.
  PendingFile(FileSystem& files, const std::string& path, unsigned permissions, std::string spill_folder,
              const Mark& mark = {});
  // Goes on with a file of this size that an earlier run kept.
  PendingFile(FileSystem& files, Names names, uint64_t size);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile() override;

  const std::string& path() const { return names_.path; }
  const Names& names() const { return names_; }
  bool is_stream() const { return names_.temporary.empty(); }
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
  // Writes out what is buffered.
  void flush();
  // Flushes, and from now on leaves the file in place when destroyed. Returns whether it has changed since the last
  // call.
  bool keep();
  bool is_kept() const { return kept_; }
  // After `sync`.
  void commit();

 private:
  // Errors speak of the name that the user gave, since the temporary file will be gone.
  void under_final_name(const std::function<void()>& action) const;
  File& open();
  void write_through(std::string_view bytes);

  FileSystem& files_;
  Names names_;
  std::string spill_folder_;
  std::unique_ptr<File> file_;
  std::unique_ptr<File> held_;
  std::unique_ptr<File> reader_;
  Buffer pending_;
  uint64_t size_ = 0;
  bool holding_ = false;
  bool kept_ = false;
  bool changed_ = true;
};

}  // namespace penstock
