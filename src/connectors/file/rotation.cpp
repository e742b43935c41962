#include "connectors/file/rotation.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/units.h"
#include "connectors/file/folder_events.h"

namespace penstock {
namespace {

constexpr Duration idle_until_closed = one_minute;
constexpr Duration gone_until_forgotten = 30 * one_day;
constexpr size_t gone_files_kept = 8;

Time horizon_of(const Log& log) {
  Time horizon = 0;
  for (const FollowedFile& file : log.files) horizon = std::max(horizon, file.record().horizon);
  return horizon;
}

bool is_at(const FollowedFile& file, const std::string& path) {
  return !file.record().is_gone && !file.is_unlinked && file.path() == path;
}

const InputFile* find_listed(const FileListing& listing, const std::string& path) {
  const auto found = std::ranges::lower_bound(listing.files, path, {}, &InputFile::path);
  return found != listing.files.end() && found->path == path ? &*found : nullptr;
}

}  // namespace

void Rotations::restore(const std::string& name, std::string path, const FollowedFile::Record& record,
                        std::string learnt) {
  const InputFile input = tree_.describe(name, {});
  if (input.format == nullptr) throw tree_.unknown_format(name);
  slots_.insert(log_of(input).files.emplace_back(following_, input, std::move(path), record, std::move(learnt)).slot());
  next_number_ = record.number + 1;
}

Log& Rotations::log_of(const InputFile& name) {
  const auto [entry, added] = logs_.try_emplace(name.path, name);
  if (added) entry->second.partition = next_partition_++;
  return entry->second;
}

bool Rotations::update(const FileListing& listing) {
  listing_ = &listing;
  has_changed_ = false;
  inodes_.clear();
  unsettled_.clear();
  find_siblings();
  // All that are still there are found first, since a copy may have got the inode of another that is lost.
  std::vector<std::pair<Log*, FollowedFile*>> lost;
  for (auto& [name, log] : logs_) {
    for (FollowedFile& file : log.files) {
      if (!find_again(log, file)) lost.emplace_back(&log, &file);
    }
  }
  for (const auto& [log, file] : lost) handle_loss(*log, *file);
  add_logs(listing);
  for (auto& [name, log] : logs_) {
    if (siblings_->has_folder_of(name)) take_new_files(log);
    tidy(log);
  }
  std::erase_if(logs_, [](const auto& entry) { return entry.second.files.empty() && !entry.second.has_turn; });
  std::erase_if(copies_, [&](const auto& copy) { return !files().status(copy.first); });
  return has_changed_;
}

bool Rotations::is_still(const Log& log) {
  if (!unsettled_.contains(&log) && !siblings_->are_still(log.name.path)) unsettled_.insert(&log);
  return !unsettled_.contains(&log);
}

void Rotations::add_logs(const FileListing& listing) {
  const size_t count = logs_.size();
  std::map<std::string, Duration> waiting;
  for (const InputFile& input : listing.files) {
    if (logs_.contains(input.path) || is_known(input) || input.status.kind != FileStatus::Kind::regular) continue;
    bool is_own_log = true;
    for (const auto& [name, has_suffix] : rotated_from(input.path)) {
      const auto log = logs_.find(name);
      if (has_suffix && (log != logs_.end() || find_listed(listing, name) != nullptr)) is_own_log = false;
      if (!is_own_log || log == logs_.end() || log->second.files.empty()) continue;
      const Duration since = waiting[input.path] = first_seen_.try_emplace(input.path, monotonic_ticks()).first->second;
      is_own_log = monotonic_ticks() - since >= following_.config.settle && !is_copy(log->second, input);
    }
    if (!is_own_log) continue;
    if (input.format == nullptr) {
      tell_once(input.path, tree_.unknown_format(input.path).diagnostic());
    } else if (!input.format->is_text || is_compressed(input.path)) {
      tell_once(input.path, {fmt::format("{} is not read, since only plain text can be followed", input.path),
                             {},
                             "To take such files once they are complete, set watch: true instead."});
    } else {
      log_of(input);
    }
  }
  first_seen_ = std::move(waiting);
  if (logs_.size() > count) find_siblings();
}

void Rotations::find_siblings() {
  siblings_.emplace(files(), tree_, logs_ | std::views::keys | std::ranges::to<std::set>());
}

// False if it is lost.
bool Rotations::find_again(Log& log, FollowedFile& file) {
  // A folder that is gone as a whole may only be unmounted.
  if (file.record().is_gone || !siblings_->has_folder_of(log.name.path)) return true;
  if (file.is_unlinked) {
    if (!file.is_open()) file.give_up();
    if (file.has_unseen_bytes()) file.wake();
    return true;
  }
  const std::string before = file.path();
  std::optional<InputFile> there = regular_file(files(), before);
  if (!there || there->status.inode != file.record().inode) {
    there = siblings_->find_inode(log.name.path, file.record().inode);
    if (!there) return false;
    // With nothing to know it by, and its inode free for reuse, it is better found afresh among the siblings.
    const auto names = rotated_from(there->path);
    const bool is_infix = std::ranges::contains(names, std::pair(log.name.path, false)) && !is_compressed(there->path);
    if (!file.is_open() && file.record().marks.seen == 0 && !is_infix) return false;
    file.rename(there->path);
    has_changed_ = true;
  }
  if (!file.see(there->status)) unsettled_.insert(&log);
  if (file.is_rewritten()) {
    file.rename(before);
    return false;
  }
  inodes_.emplace(folder_of(before), file.record().inode);
  return true;
}

void Rotations::handle_loss(Log& log, FollowedFile& file) {
  const bool is_readable = file.is_open() && !file.is_rewritten();
  if (is_readable && file.has_unseen_bytes()) return file.wake();
  if (unsettled_.contains(&log)) return;
  has_changed_ = true;
  file.take_stock();
  const FollowedFile::Record record = file.record();
  bool is_whole = false;
  for (const bool may_be_shorter : {false, true}) {
    for (const auto& [sibling, has_suffix] : is_readable ? std::vector<Sibling>() : siblings_->of(log.name.path)) {
      if (is_known(sibling) || sibling.status.modified < horizon_of(log)) continue;
      // Compressing keeps a file's time, so this one has nothing that was not read.
      const bool adds_nothing = is_compressed(sibling.path) && sibling.status.modified == record.modified &&
                                !record.has_unread && !record.has_unfinished;
      is_whole |= adds_nothing;
      if (!adds_nothing && move_to_copy(log, file, sibling, may_be_shorter)) return;
    }
  }
  // Editors and rsync replace a file with a longer one.
  const std::optional<InputFile> there = regular_file(files(), file.path());
  if (there && !file.is_rewritten() && !is_known(*there) && move_to_copy(log, file, *there, false)) return;
  if (!is_still(log)) return;
  if (is_readable) {
    file.is_unlinked = true;
    return file.wake();
  }
  if (file.is_open() && record.has_unfinished) {
    inodes_.emplace(folder_of(file.path()), record.inode);
    return file.finish();
  }
  const bool is_old_news = file.path() != log.name.path && !record.has_unread && !record.has_unfinished;
  if (!is_whole && !is_old_news && record.marks.seen > 0) {
    following_.scan.surroundings.notify({fmt::format(
        "{} was {}, and no copy of it lies beside it. Any rows after its byte {} were not read", file.path(),
        file.is_rewritten() ? "truncated or rewritten" : "removed", format_count(record.offset))});
  }
  file.give_up();
}

bool Rotations::move_to_copy(const Log& log, FollowedFile& file, const InputFile& copy, bool may_be_shorter) {
  Surroundings& surroundings = following_.scan.surroundings;
  const Marks& marks = file.record().marks;
  if (marks.seen == 0) return false;
  Marks found = marks;
  try {
    if (may_be_shorter) {
      MarkedFile start(open_content(copy.path, marks.hole + marks.seen, surroundings), {});
      start.look();
      char last = 0;
      if (!file.starts_with(start) || start.read_at(marks.seen - 1, {&last, 1}) > 0) return false;
      found = start.marks();
    } else if (MarkedFile(open_content(copy.path, marks.hole + marks.seen, surroundings), marks).is_rewritten()) {
      return false;
    }
  } catch (const Error& error) {
    if (is_still(log)) tell_once(copy.path, error.diagnostic());
    return false;
  }
  if (!is_still(log)) return false;
  file.move_to(copy, found);
  inodes_.emplace(folder_of(copy.path), copy.status.inode);
  return true;
}

// Takes the rotated files that it never saw under the log's name, and then the one that has the name now.
void Rotations::take_new_files(Log& log) {
  const auto has_file_at = [&](const std::string& path) {
    return std::ranges::any_of(log.files, [&](const FollowedFile& file) { return is_at(file, path); });
  };
  const bool is_new = log.files.empty();
  const std::vector<Sibling>& siblings = siblings_->of(log.name.path);
  const Time horizon = is_new && !siblings.empty() ? siblings.back().file.status.modified + 1 : horizon_of(log);
  const bool numbers_within = std::ranges::any_of(
      siblings, [&](const Sibling& sibling) { return !sibling.has_suffix && has_file_at(sibling.file.path); });
  // Until a lost file has been traced, any of these may be its copy.
  if (unsettled_.contains(&log) || std::ranges::any_of(log.files, &FollowedFile::is_rewritten)) return;
  std::vector<InputFile> found;
  for (const auto& [sibling, has_suffix] : siblings) {
    const bool is_listed = find_listed(*listing_, sibling.path) != nullptr;
    const bool is_wanted = is_new ? is_listed : sibling.status.modified >= horizon;
    if (!is_wanted || is_known(sibling) || sibling.status.size == 0) continue;
    if ((has_suffix || (numbers_within && !is_listed)) && !is_copy(log, sibling)) found.push_back(sibling);
  }
  const std::optional<InputFile> own = has_file_at(log.name.path) ? std::nullopt : regular_file(files(), log.name.path);
  if (own && !is_known(*own)) found.push_back(*own);
  if (found.empty() || (!(is_new && siblings.empty()) && !is_still(log))) return;
  for (const InputFile& file : found) take(log, file, horizon);
}

bool Rotations::is_copy(Log& log, const InputFile& sibling) {
  const auto known = copies_.find(sibling.path);
  if (known != copies_.end() && is_same_version(known->second, sibling.status)) return true;
  try {
    MarkedFile start(open_content(sibling.path, Marks::span, following_.scan.surroundings), {});
    start.look();
    const auto original = std::ranges::find_if(log.files, [&](FollowedFile& file) { return file.starts_with(start); });
    if (original == log.files.end()) return false;
    if (!is_still(log)) return true;
    copies_[sibling.path] = sibling.status;
    original->note_copy(sibling.status.modified);
  } catch (const Error& error) {
    if (is_still(log)) tell_once(sibling.path, error.diagnostic());
  }
  return true;
}

void Rotations::take(Log& log, const InputFile& file, Time horizon) {
  if (slots_.size() == FollowedFile::slots) {
    throw Error::failure(
        fmt::format("{} has more than {} files to follow", following_.config.path, format_count(FollowedFile::slots)),
        "Narrow its path, or take complete files with watch: true.");
  }
  while (!slots_.insert(next_number_ % FollowedFile::slots).second) ++next_number_;
  const FollowedFile::Record record{.number = next_number_++, .horizon = horizon, .inode = file.status.inode};
  log.files.emplace_back(following_, log.name, file.path, record, "").see(file.status);
  inodes_.emplace(folder_of(file.path), file.status.inode);
  has_changed_ = true;
}

void Rotations::tidy(Log& log) {
  if (log.files.empty()) return;
  FollowedFile& newest = log.files.back();
  newest.take_stock();
  for (FollowedFile& file : log.files) {
    const FollowedFile::Record& record = file.record();
    const bool is_idle = file.quiet_for() >= idle_until_closed;
    if (record.has_unfinished && !is_at(file, log.name.path) && file.quiet_for() >= following_.config.settle) {
      const bool has_successor = &file != &newest && newest.record().marks.seen > 0;
      const std::optional<bool> is_held = file.is_unlinked ? std::nullopt : is_open_for_writing(file.path());
      if (!is_held.value_or(!has_successor && !is_idle)) file.finish();
    } else if (is_idle && file.is_unlinked && !record.has_unread) {
      file.give_up();
      has_changed_ = true;
    } else if (is_idle && !file.is_unlinked && !record.has_unread) {
      // One that stays open can still be read after it is moved far away or deleted.
      if (!is_at(file, log.name.path) || following_.open_files > Following::max_open_files / 2) file.close();
    }
  }
  const auto is_gone = [](const FollowedFile& file) { return file.record().is_gone; };
  const auto gone = static_cast<size_t>(std::ranges::count_if(log.files, is_gone));
  const auto oldest = std::ranges::find_if(log.files, is_gone);
  if (gone == 0 || unsettled_.contains(&log)) return;
  const bool is_stale = following_.scan.surroundings.clock.now() - oldest->record().modified > gone_until_forgotten;
  if (gone <= gone_files_kept && !is_stale) return;
  newest.raise_horizon(
      std::max(oldest->record().horizon, std::max(oldest->record().modified, oldest->record().copied) + 1));
  forgotten_.push_back(oldest->record().number);
  slots_.erase(oldest->slot());
  log.files.erase(oldest);
}

void Rotations::tell_once(const std::string& path, const Diagnostic& message) {
  if (told_.insert(path).second) following_.scan.surroundings.notify(message);
}

}  // namespace penstock
