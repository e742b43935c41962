#include "flow/flow.h"

#include <cstdlib>

#include "flow/compile.h"

namespace penstock {
namespace {

// Holds one file, which every path names, so that a flow reaches nothing on the machine.
class OneFile final : public FileSystem {
 public:
  explicit OneFile(std::string_view text) : text_(text) {}

  std::optional<FileStatus> status(const std::string& /*path*/) override { return FileStatus{.size = text_.size()}; }
  std::vector<std::string> list(const std::string& /*folder*/) override { return {}; }
  std::vector<std::string> glob(const std::string& /*pattern*/) override { return {}; }
  std::string resolve(const std::string& path) override { return path; }
  std::unique_ptr<File> open(const std::string& /*path*/) override { return std::make_unique<Text>(text_); }
  std::unique_ptr<File> open_to_append(const std::string& /*path*/) override { std::abort(); }
  std::unique_ptr<File> create(const std::string& /*path*/, unsigned /*permissions*/) override { std::abort(); }
  std::unique_ptr<File> create_scratch(const std::string& /*folder*/) override { std::abort(); }
  void make_folders(const std::string& /*path*/) override { std::abort(); }
  std::unique_ptr<FileLock> try_lock(const std::string& /*path*/) override { std::abort(); }
  void sync_folder(const std::string& /*path*/) override { std::abort(); }
  void truncate(const std::string& /*path*/, uint64_t /*size*/) override { std::abort(); }
  void rename(const std::string& /*from*/, const std::string& /*to*/) override { std::abort(); }
  void remove(const std::string& /*path*/) noexcept override { std::abort(); }

 private:
  struct Text final : File {
    explicit Text(std::string_view text) : all(text) {}
    size_t read_at(uint64_t offset, std::span<char> into) override {
      return all.copy(into.data(), into.size(), offset);
    }
    size_t read(std::span<char> into) override {
      const size_t count = read_at(at, into);
      at += count;
      return count;
    }
    void write(std::string_view /*bytes*/) override { std::abort(); }
    void sync() override { std::abort(); }

    std::string_view all;
    size_t at = 0;
  };

  std::string_view text_;
};

}  // namespace
}  // namespace penstock

// Any text is refused with an error that can be shown, or compiles; and compiling writes nothing.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace penstock;
  OneFile files({data, size});
  try {
    flow::CompiledFlow(flow::load_flow("fuzz.flow.yaml", {.allow_unset_parameters = true, .files = &files})).explain();
  } catch (const Error& error) {
    error.diagnostic().render("error");
  }
  return 0;
}
