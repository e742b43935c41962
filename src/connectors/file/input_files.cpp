#include "connectors/file/input_files.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <bit>
#include <set>

#include "base/text.h"
#include "connectors/file/file_rows.h"

namespace penstock {
namespace {

bool is_hidden(const std::string& path) { return name_of(path).find_first_of("._") == 0; }

class Finder {
 public:
  Finder(const FileSourceConfig& config, FileSystem& files) : config_(config), files_(files) {}

  std::vector<InputFile> find() {
    if (const std::optional<FileStatus> status = files_.status(config_.path)) {
      add(config_.path, *status);
    } else if (config_.path.find_first_of("*?[{") != std::string::npos) {
      add_all(files_.glob(config_.path));
      if (found_.empty()) throw Error::failure(fmt::format("No file matches {}", config_.path));
    } else {
      throw Error::failure(fmt::format("Cannot read {}: there is no such file or folder", config_.path), hint());
    }
    std::ranges::sort(found_, {}, &InputFile::path);
    const auto repeats = std::ranges::unique(found_, {}, &InputFile::path);
    found_.erase(repeats.begin(), repeats.end());
    return std::move(found_);
  }

 private:
  void add_all(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      // A pattern that spells out the first character of hidden names asks for them.
      if (is_hidden(path) && !(is_hidden(config_.path) && folders_.empty()) && !is_hidden(config_.pattern)) continue;
      const std::optional<FileStatus> status = files_.status(path);
      if (!status || status->kind == FileStatus::Kind::stream) continue;
      const bool wanted = config_.pattern.empty() || ::fnmatch(config_.pattern.c_str(), name_of(path).c_str(), 0) == 0;
      if (wanted || status->kind == FileStatus::Kind::folder) add(path, *status);
    }
  }

  void add(const std::string& path, const FileStatus& status) {
    if (status.kind == FileStatus::Kind::folder) {
      // Links may lead to a folder twice, or in a circle.
      if (folders_.insert(files_.resolve(path)).second) add_all(files_.list(path));
      return;
    }
    const NameEnding ending(path);
    const Format* format = config_.format != nullptr ? config_.format : find_format(ending.extension);
    if (format == nullptr && status.kind == FileStatus::Kind::stream) format = find_format("json");
    if (format == nullptr) {
      throw Error::authoring(fmt::format("Cannot tell the format of {} from its name", path), {},
                             fmt::format("Set the format to one of {}{}.", join(format_names(), ", "),
                                         path == config_.path ? "" : ", or leave the file out with a glob"));
    }
    const bool as_set = format->is_text && config_.options.compression;
    found_.push_back({path, format, status, as_set ? *config_.options.compression : ending.compression});
  }

  std::string hint() const {
    const std::string folder = folder_of(config_.path);
    std::vector<std::string> names;
    for (const std::string& path : files_.glob(folder + "*")) names.push_back(name_of(path));
    const std::string nearest = suggest(name_of(config_.path), names);
    return nearest == suggest_nearest(name_of(config_.path), names) ? nearest : "";
  }

  const FileSourceConfig& config_;
  FileSystem& files_;
  std::set<std::string> folders_;
  std::vector<InputFile> found_;
};

}  // namespace

std::vector<InputFile> find_input_files(const FileSourceConfig& config, FileSystem& files) {
  return Finder(config, files).find();
}

uint64_t LineFinder::line_at(uint64_t offset) {
  const size_t index = offset / block_size;
  while (first_lines_.size() <= index) {
    load_block(first_lines_.size() - 1);
    first_lines_.push_back(first_lines_.back() + count_lines(block_.view()));
  }
  load_block(index);
  const size_t within = std::min<size_t>(offset % block_size, block_.size());
  if (within < counted_bytes_) counted_bytes_ = counted_lines_ = 0;
  counted_lines_ += count_lines(block_.view().substr(counted_bytes_, within - counted_bytes_));
  counted_bytes_ = within;
  return first_lines_[index] + counted_lines_;
}

void LineFinder::load_block(size_t index) {
  if (index == block_index_) return;
  block_.resize(block_size);
  block_.resize(file_->read_at(index * block_size, {block_.data(), block_size}));
  block_index_ = index;
  counted_bytes_ = counted_lines_ = 0;
}

}  // namespace penstock
