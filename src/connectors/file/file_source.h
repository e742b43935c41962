#pragma once

#include <memory>
#include <string>

#include "formats/format.h"
#include "runtime/source.h"

namespace penstock {

struct FileSourceConfig {
  // A file, a folder with all the files below it, a glob, or `-`. Files are read in the order of their paths. Folders
  // and globs leave out hidden and unfinished files, whose names start with `.` or `_`.
  std::string path;
  std::string pattern;             // For a folder: a glob that the names of its files must match.
  const Format* format = nullptr;  // Null: by each file's extension, and JSON for a stream with none.
  FormatOptions options;
};

std::unique_ptr<Source> make_file_source(FileSourceConfig config);
// Standard input or a pipe, live: each record is taken as soon as it is whole.
std::unique_ptr<Source> make_pipe_source(FileSourceConfig config);

}  // namespace penstock
