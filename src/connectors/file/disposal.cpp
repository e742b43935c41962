#include "connectors/file/disposal.h"

#include <fmt/format.h>

#include <set>
#include <utility>
#include <vector>

#include "connectors/file/folder_events.h"
#include "formats/streams/input_stream.h"

namespace penstock {

Disposal::Disposal(const FileSourceConfig& config, const FileTree& tree, Surroundings& surroundings)
    : config_(config),
      tree_(tree),
      files_(surroundings.files),
      outage_(surroundings,
              fmt::format("{} the files of {}", config.after_commit == AfterCommit::archive ? "Archiving" : "Deleting",
                          config.path)) {}

void Disposal::save() {
  for (const auto& [path, status] : std::exchange(unsaved_, {})) saved_[path] = status;
}

void Disposal::commit(const std::function<void(const std::string&)>& on_gone) {
  if (saved_.empty()) return;
  std::vector<std::string> gone;
  std::set<std::string> folders;
  bool any_failed = false;
  std::erase_if(saved_, [&](const auto& entry) {
    const auto& [path, as_read] = entry;
    try {
      if (is_open_for_writing(path) == true) return false;
      const std::optional<FileStatus> status = files_.status(path);
      if (!status || !is_same_version(*status, as_read)) return true;
      config_.after_commit == AfterCommit::archive ? archive(path, *status) : remove(path);
    } catch (const Error& error) {
      outage_.report(error.diagnostic().message);
      any_failed = true;
      return false;
    }
    gone.push_back(path);
    folders.insert(folder_of(path));
    return true;
  });
  if (!any_failed) outage_.end();
  // A file that a power cut brought back after it was forgotten would be read again.
  for (const std::string& folder : folders) {
    if (files_.status(folder + ".")) files_.sync_folder(folder);
  }
  for (const std::string& path : gone) on_gone(path);
}

void Disposal::archive(const std::string& path, const FileStatus& status) {
  const std::string wanted = config_.archive + path.substr(tree_.top().size());
  const size_t stem = wanted.size() - NameEnding(wanted).size;
  std::string target = wanted;
  // Named by the time, so that a name that comes every minute does not take ever longer.
  for (auto number = (status.modified - unix_epoch) / one_second; files_.status(target); ++number) {
    target = fmt::format("{}-{}{}", wanted.substr(0, stem), number, wanted.substr(stem));
  }
  files_.make_folders(folder_of(target));
  try {
    files_.rename(path, target);
  } catch (const Error&) {
    // The archive may be on another file system.
    if (!files_.status(path)) return;
    copy(path, target, status);
    try {
      remove(path);
    } catch (const Error&) {
      files_.remove(target);
      throw;
    }
  }
}

void Disposal::copy(const std::string& from, const std::string& to, const FileStatus& status) {
  const std::string unfinished = folder_of(to) + "_tmp_" + name_of(from);
  files_.remove(unfinished);
  const std::unique_ptr<File> source = files_.open(from);
  const std::unique_ptr<File> target = files_.create(unfinished, status.permissions);
  InputStream(*source, false, from, {}).copy_to(*target);
  target->sync();
  files_.rename(unfinished, to);
}

void Disposal::remove(const std::string& path) {
  const std::optional<FileStatus> before = files_.status(path);
  files_.remove(path);
  const std::optional<FileStatus> after = files_.status(path);
  if (before && after && is_same_version(*before, *after)) {
    throw Error::failure(fmt::format("Cannot delete {}; may this user write to its folder?", path));
  }
}

}  // namespace penstock
