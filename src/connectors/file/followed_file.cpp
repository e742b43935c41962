#include "connectors/file/followed_file.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"

namespace penstock {
namespace {

constexpr Duration retry_interval = 5 * one_second;

static_assert(std::has_unique_object_representations_v<FollowedFile::Record> && sizeof(FollowedFile::Record) == 104);

}  // namespace

std::unique_ptr<File> open_content(const std::string& path, uint64_t limit, Surroundings& surroundings) {
  std::unique_ptr<File> file = surroundings.files.open(path);
  const Compression compression = compression_by_name(path);
  if (compression == Compression::none) return file;
  std::unique_ptr<File> plain = surroundings.files.create_scratch(surroundings.spill_folder);
  InputStream stream(*file, false, path, {compression});
  std::string block(std::min<uint64_t>(limit, size_t{256} << 10), '\0');
  for (uint64_t size = 0; size < limit && !stream.ended(); size += block.size()) {
    plain->write({block.data(), stream.read(block)});
  }
  return plain;
}

FollowedFile::FollowedFile(Following& following, const InputFile& name, std::string path, const Record& record,
                           std::string learnt)
    : following_(following),
      label_{name.path, name.format, record.modified},
      path_(std::move(path)),
      record_(record),
      learnt_(std::move(learnt)) {
  label_.start = following.scan.first_position() + (slot() << offset_bits);
}

void FollowedFile::take_stock() {
  if (file_) {
    record_.marks = file_->marks();
    head_ = file_->head();
  }
  if (!reading_) return;
  CutPoint point = reading_->reached();
  record_.offset = point.offset;
  record_.line = reading_->line();
  learnt_ = std::move(point.learnt);
}

bool FollowedFile::open() {
  if (file_) return true;
  if (is_rewritten_ || record_.is_gone) return false;
  Surroundings& surroundings = following_.scan.surroundings;
  const auto is_there = [&] {
    const std::optional<FileStatus> status = surroundings.files.status(path_);
    return status && status->inode == record_.inode;
  };
  if (!is_there()) return false;
  std::unique_ptr<File> content;
  try {
    content = open_content(path_, UINT64_MAX, surroundings);
  } catch (const Error&) {
    if (is_there()) throw;
  }
  if (!content || !is_there()) return false;
  is_rewritten_ = file_.emplace(std::move(content), record_.marks).is_rewritten();
  if (is_rewritten_) file_.reset();
  if (file_) ++following_.open_files;
  return file_.has_value();
}

void FollowedFile::close() {
  if (!file_) return;
  take_stock();
  reading_.reset();
  file_.reset();
  --following_.open_files;
}

void FollowedFile::wake() {
  is_waking_ = true;
  has_changed_ |= !std::exchange(record_.has_unread, true);
}

void FollowedFile::finish() {
  is_finishing_ = true;
  wake();
}

bool FollowedFile::next(GrowingPiece& piece, const std::string& before) {
  if (!record_.has_unread || (has_failed() && monotonic_ticks() < retry_at_)) return false;
  bool is_taken = false;
  try {
    if (!open()) return false;
    has_changed_ = true;
    if (reading_ || start_reading(before)) is_taken = read(piece);
    is_rewritten_ = file_->is_rewritten();
    record_.has_unread = is_taken || (reading_ && reading_->is_untried() && !reading_->ended());
    record_.has_unfinished = reading_ && reading_->has_unfinished();
    record_.has_unfinished |= !file_->head().empty() && !has_started() && !is_finishing_;
    problem_.clear();
  } catch (const Error& error) {
    fail(error);
    return false;
  }
  // A reading that has ended starts again from where it got to, if the file grows after all.
  if (reading_ ? reading_->ended() : is_finishing_) {
    take_stock();
    reading_.reset();
    is_finishing_ = record_.has_unread = record_.has_unfinished = false;
  }
  if (following_.open_files > Following::max_open_files && !is_unlinked && !is_rewritten_) close();
  return is_taken;
}

bool FollowedFile::start_reading(const std::string& before) {
  if (record_.offset == 0 && learnt_.empty() && !before.empty() && !choose_header(before)) return false;
  FormatOptions options = following_.config.options;
  options.compression.reset();
  GrowingFile& reading =
      reading_.emplace(*file_, false, label_, options, following_.scan, [this] { return !is_finishing_; });
  try {
    reading.resume({record_.offset, learnt_}, record_.line);
  } catch (const Error&) {
    reading_.reset();
    if (!file_->is_rewritten()) throw;
  }
  return reading_.has_value();
}

// A writer that does not know of a rotation writes no new header. False while there is no whole line to judge by.
bool FollowedFile::choose_header(const std::string& before) {
  const FormatOptions& options = following_.config.options;
  const DecodeRequest no_fields{.limits = following_.scan.request.limits};
  const std::unique_ptr<FileDecoder> earlier = label_.format->open(options, no_fields, path_);
  earlier->resume(Buffer(before).view());
  if (earlier->header() == nullptr) return true;

  constexpr size_t sample_size = size_t{64} << 10;
  Buffer sample;
  InputStream stream(*file_, false, path_,
                     {.is_text = true, .encoding = options.encoding, .may_grow = [&] { return !is_finishing_; }});
  sample.resize(sample_size);
  sample.resize(stream.read({sample.data(), sample_size}));
  const bool is_paused = sample.size() < sample_size && !is_finishing_;
  if (is_paused) sample.resize(sample.view().rfind('\n') + 1);
  if (trim(sample.view()).empty()) return !is_paused;
  *sample.room(1) = '\0';

  const std::unique_ptr<FileDecoder> own = label_.format->open(options, no_fields, path_);
  own->frame(sample.view(), FileDecoder::More::none);
  const std::vector<std::string>& names = *earlier->header();
  if (own->header() == nullptr || own->header()->size() != names.size()) return true;
  const auto is_known = [&](const std::string& name) {
    return std::ranges::any_of(names, [&](const std::string& known) { return same_name(name, known); });
  };
  if (2 * std::ranges::count_if(*own->header(), is_known) >= std::ssize(names)) return true;
  learnt_ = before;
  following_.scan.surroundings.notify({fmt::format(
      "{} does not start with the header of the file before it, so its first line is taken for a row", path_)});
  return true;
}

bool FollowedFile::read(GrowingPiece& piece) {
  if (std::exchange(is_waking_, false)) {
    const std::optional<FileStatus> status = following_.scan.surroundings.files.status(path_);
    label_.modified = status && status->inode == record_.inode ? status->modified : record_.modified;
  }
  const uint64_t before = reading_->bytes_taken();
  if ((before + following_.scan.chunk_size()) >> offset_bits != 0) {
    throw Error::failure(fmt::format("It is over the limit of {}", format_size(uint64_t{1} << offset_bits)),
                         "Rotate it.");
  }
  const bool is_taken = reading_->next(piece);
  if (reading_->bytes_taken() != before) last_growth_ = monotonic_ticks();
  piece.label = label_;
  return is_taken;
}

void FollowedFile::fail(const Error& error) {
  close();
  retry_at_ = monotonic_ticks() + retry_interval;
  const Diagnostic& cause = error.diagnostic();
  if (std::exchange(problem_, cause.message) == cause.message) return;
  following_.scan.surroundings.notify({fmt::format("{} cannot be read past byte {}, and is being retried. {}", path_,
                                                   format_count(record_.offset), cause.message),
                                       {},
                                       cause.hint});
}

bool FollowedFile::see(const FileStatus& status) {
  if (status.size != record_.size || status.modified != record_.modified) {
    record_.size = status.size;
    record_.modified = status.modified;
    has_changed_ = true;
    is_checked_ = false;
    wake();
  }
  if (is_checked_ || !record_.has_unread) return true;
  try {
    if (!open()) return is_rewritten_;
    file_->look();
    is_rewritten_ = file_->is_rewritten();
    take_stock();
    if (following_.open_files > Following::max_open_files && !is_rewritten_) close();
  } catch (const Error& error) {
    fail(error);
  }
  return is_checked_ = true;
}

void FollowedFile::rename(std::string path) {
  path_ = std::move(path);
  has_changed_ = true;
}

void FollowedFile::move_to(const InputFile& copy, const Marks& marks) {
  close();
  rename(copy.path);
  record_.marks = marks;
  record_.inode = copy.status.inode;
  is_rewritten_ = is_unlinked = is_checked_ = false;
  wake();
  see(copy.status);
}

void FollowedFile::note_copy(Time modified) {
  record_.copied = std::max(record_.copied, modified);
  has_changed_ = true;
}

void FollowedFile::give_up() {
  close();
  record_.is_gone = has_changed_ = true;
  record_.has_unread = record_.has_unfinished = is_rewritten_ = is_unlinked = false;
  problem_.clear();
}

void FollowedFile::raise_horizon(Time horizon) {
  record_.horizon = std::max(record_.horizon, horizon);
  has_changed_ = true;
}

bool FollowedFile::starts_with(const MarkedFile& other) {
  if (file_) file_->look();
  take_stock();
  if (other.head().empty() || record_.marks.seen == 0) return false;
  return head_.empty() ? other.marks().head == record_.marks.head : head_.starts_with(other.head());
}

}  // namespace penstock
