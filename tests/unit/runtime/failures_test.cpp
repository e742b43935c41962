// Whichever call of the file system fails, a job leaves only whole files behind.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "connectors/file/file_sink.h"
#include "connectors/file/file_source.h"
#include "plan/optimise.h"
#include "runtime/job.h"
#include "runtime/pending_file.h"

namespace penstock {
namespace {

namespace fs = std::filesystem;

// Fails the nth call that changes anything, and all later ones. A write that fails gets half of its bytes through.
class FailingFileSystem final : public FileSystem {
 public:
  explicit FailingFileSystem(int calls) : calls_left_(calls) {}

  std::optional<FileStatus> status(const std::string& path) override { return real_.status(path); }
  std::vector<std::string> list(const std::string& folder) override { return real_.list(folder); }
  std::vector<std::string> glob(const std::string& pattern) override { return real_.glob(pattern); }
  std::string resolve(const std::string& path) override { return real_.resolve(path); }
  std::unique_ptr<File> open(const std::string& path) override { return real_.open(path); }
  std::unique_ptr<File> open_to_append(const std::string& path) override { return wrap(real().open_to_append(path)); }
  std::unique_ptr<File> create(const std::string& path, unsigned mode) override {
    return wrap(real().create(path, mode));
  }
  std::unique_ptr<File> create_scratch(const std::string& folder) override {
    return wrap(real().create_scratch(folder));
  }
  void make_folders(const std::string& path) override { real().make_folders(path); }
  std::unique_ptr<FileLock> try_lock(const std::string& path) override { return real_.try_lock(path); }
  void sync_folder(const std::string& path) override { real().sync_folder(path); }
  void truncate(const std::string& path, uint64_t size) override { real().truncate(path, size); }
  void rename(const std::string& from, const std::string& to) override { real().rename(from, to); }
  void remove(const std::string& path) noexcept override { real_.remove(path); }

 private:
  struct FailingFile final : File {
    FailingFile(FailingFileSystem& owner, std::unique_ptr<File> inner) : files(owner), file(std::move(inner)) {}
    size_t read_at(uint64_t offset, std::span<char> into) override { return file->read_at(offset, into); }
    size_t read(std::span<char> into) override { return file->read(into); }
    void write(std::string_view bytes) override {
      file->write(bytes.substr(0, bytes.size() / 2));
      files.real();
      file->write(bytes.substr(bytes.size() / 2));
    }
    void sync() override { files.real(); }

    FailingFileSystem& files;
    std::unique_ptr<File> file;
  };

  FileSystem& real() {
    if (calls_left_-- <= 0) throw Error::failure("The disk is full");
    return real_;
  }
  std::unique_ptr<File> wrap(std::unique_ptr<File> file) {
    return std::make_unique<FailingFile>(*this, std::move(file));
  }

  FileSystem& real_ = local_file_system();
  std::atomic<int> calls_left_;
};

// Copies in.jsonl to files of 400 rows, and sorts it into sorted.jsonl.
Job make_job(const fs::path& folder) {
  Job job;
  job.plan.start_stage("all");
  const Relation rows = add_scan(job.plan, 0, "in", false);
  const Formula key{resolve_field(job.plan, rows.shape, {.name = "n"}), "n"};
  job.plan.add(Write{.output = 0, .shape = rows.shape}, {rows.node});
  job.plan.add(Write{.output = 1, .shape = rows.shape}, {job.plan.add(Sort{{{key, true}}}, {rows.node})});
  optimise(job.plan);
  job.sources.push_back(make_file_source({.path = folder / "in.jsonl"}));
  job.sinks.push_back(make_file_sink({.path = PathPattern(folder / "out/"), .max_records = 400}));
  job.sinks.push_back(make_file_sink({.path = PathPattern(folder / "out/sorted.jsonl")}));
  return job;
}

std::string lines(int first, int end, int step) {
  std::string text;
  for (int n = first; n != end; n += step) text += fmt::format("{{\"n\":{}}}\n", n);
  return text;
}

std::map<std::string, std::string> files_in(const fs::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    files[entry.path().filename()] = (std::ostringstream() << std::ifstream(entry.path()).rdbuf()).str();
  }
  return files;
}

TEST(FailingDisk, LeavesOnlyWholeFilesAndKeepsTheOlderOne) {
  const fs::path folder = testing::TempDir() + "penstock-" + unique_suffix();
  fs::create_directories(folder);
  std::ofstream(folder / "in.jsonl") << lines(0, 1200, 1) << "not json\n";
  int calls = 0;
  for (bool succeeded = false; !succeeded; ++calls) {
    SCOPED_TRACE(calls);
    fs::remove_all(folder / "out");
    fs::create_directory(folder / "out");
    std::ofstream(folder / "out/sorted.jsonl") << "older";
    FailingFileSystem failing(calls);
    const RunReport report = run_job(make_job(folder), {.threads = 3,
                                                        .memory = 50'000,
                                                        .batch_size = 8,
                                                        .rejects_path = folder / "rejects.jsonl",
                                                        .spill_folder = folder,
                                                        .files = &failing});
    succeeded = !report.failure;
    ASSERT_TRUE(succeeded || report.failure->diagnostic().message == "The disk is full");

    std::map<std::string, std::string> files = files_in(folder / "out");
    EXPECT_EQ(files.extract("sorted.jsonl").mapped(), succeeded ? lines(1199, -1, -1) : "older");
    EXPECT_EQ(report.files.size(), succeeded ? 4 : files.size());
    int next = 0;
    for (const auto& [name, text] : files) {
      EXPECT_TRUE(name.starts_with("part-")) << name;
      EXPECT_EQ(text, lines(next, next + 400, 1));
      next += 400;
    }
  }
  EXPECT_GT(calls, 20);
  fs::remove_all(folder);
}

}  // namespace
}  // namespace penstock
