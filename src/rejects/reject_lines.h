#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/replay_note.h"

// Reading the files that runs keep their rejected rows in. Users may have edited them.
namespace penstock::rejects {

// Where a line lies in its file.
struct LinePlace {
  uint64_t offset = 0;
  uint64_t number = 0;
  size_t size = 0;
};

struct RejectLine {
  LinePlace place;
  std::string stage;
  std::string reason;
  Origin origin;
  std::optional<std::string> raw;
  std::string row;                 // As JSON, or empty.
  std::optional<ReplayNote> note;  // Only with `raw`.
};

// Empty members let all lines pass.
struct LineFilter {
  std::string stage;
  std::string reason;  // Any part of it, in any case.

  bool passes(const RejectLine& line) const;
};

// Goes on reading the same file if that is replaced. Its methods throw for a line that is no rejected row.
class RejectLines {
 public:
  // `name` is a file of rejects, a state folder, or a live job that has the default one.
  RejectLines(FileSystem& files, const std::string& name);

  const std::string& path() const { return path_; }
  // Gives each line that passes, also as it is written. Leaves out a last line that a running job has only begun.
  void for_each(const LineFilter& filter, const std::function<void(RejectLine&, std::string_view text)>& visit) const;
  // Any thread may call it.
  RejectLine read(const LinePlace& place) const;

 private:
  RejectLine parse(std::string_view text, const LinePlace& place) const;

  std::string path_;
  std::unique_ptr<File> file_;
};

struct KnownFile {
  std::string path;
  Time modified = 0;
  uint64_t rows = 0;
};

// Those in the user's state folder that hold any row, oldest first.
std::vector<KnownFile> known_files(FileSystem& files);

}  // namespace penstock::rejects
