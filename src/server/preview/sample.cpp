#include "server/preview/sample.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/file_system.h"
#include "base/text.h"
#include "data/compare.h"
#include "data/packing.h"
#include "runtime/pending_file.h"

// A file is a checksum of the rest, the version of its form, the SampleInfo, and the records.
namespace penstock::server::preview {
namespace {

constexpr uint8_t form_version = 1;
constexpr std::string_view upload_prefix = "upload-";
constexpr std::string_view input_prefix = "input-";
constexpr uint64_t max_folder_bytes = uint64_t{1} << 30;

bool has_expired(std::string_view name, const FileStatus& status) {
  const Duration life = name.starts_with(upload_prefix)  ? 7 * one_day
                        : name.starts_with(input_prefix) ? one_day
                                                         : one_hour;
  return system_clock().now() - status.modified > life;
}

void erase(const std::string& path) {
  std::error_code ignored;
  std::filesystem::remove_all(path, ignored);
}

Buffer packed(const Sample& sample) {
  Buffer out;
  out.put(uint64_t{0});
  out.put(form_version);
  out.put(sample.range);
  out.put(sample.taken_at);
  out.put(sample.is_complete);
  out.put(sample.has_messages);
  for (const std::string* text : {&sample.note, &sample.file_name, &sample.version}) pack_bytes(out, *text);
  for (const SampledRecord& record : sample.records) {
    out.put(record.time);
    pack(out, record.content.get());
    pack(out, record.attributes.get());
    pack_bytes(out, record.fault);
  }
  store(out.data(), hash_bytes(out.view().substr(sizeof(uint64_t))));
  return out;
}

std::optional<Sample> unpacked(std::string_view bytes) {
  if (bytes.size() <= sizeof(uint64_t)) return std::nullopt;
  Unpacker in(bytes);
  if (in.get<uint64_t>() != hash_bytes(bytes.substr(sizeof(uint64_t))) || in.get<uint8_t>() != form_version)
    return std::nullopt;
  Sample sample;
  sample.range = in.get<SampleRange>();
  sample.taken_at = in.get<Time>();
  sample.is_complete = in.get<bool>();
  sample.has_messages = in.get<bool>();
  for (std::string* text : {&sample.note, &sample.file_name, &sample.version}) *text = in.bytes();
  while (!in.done()) {
    sample.records.push_back({in.get<Time>(), OwnedValue(in.value()), OwnedValue(in.value()), std::string(in.bytes())});
  }
  sample.rows = sample.records.size();
  return sample;
}

}  // namespace

std::string SampleStore::input_key(std::string_view reading) {
  return fmt::format("{}{:016x}", input_prefix, hash_bytes(Buffer(reading).view()));
}

std::string SampleStore::upload_key(std::string_view draft_id, std::string_view input) {
  return fmt::format("{}{}-{:016x}", upload_prefix, draft_id, hash_bytes(Buffer(fold_name(input)).view()));
}

std::optional<Sample> SampleStore::load(const std::string& key) const {
  FileSystem& files = local_file_system();
  const std::optional<FileStatus> status = files.status(folder_ + key);
  if (!status || has_expired(key, *status)) return std::nullopt;
  try {
    return unpacked(Buffer(read_whole(files, folder_ + key, 2 * max_sample_bytes, "the size of a sample")).view());
  } catch (const Error&) {
    return std::nullopt;  // It was swept away meanwhile.
  }
}

// Nothing is synced, since the checksum tells a file that a power cut has damaged.
void SampleStore::save(const std::string& key, const Sample& sample) const {
  const Scratch scratch(*this);
  local_file_system().create(scratch.path, FileSystem::private_permissions)->write(packed(sample).view());
  std::filesystem::rename(scratch.path, folder_ + key);
  sweep();
}

void SampleStore::remove(const std::string& key) const { erase(folder_ + key); }

void SampleStore::remove_uploads(std::string_view draft_id) const {
  if (!local_file_system().status(folder_)) return;
  const std::string start = fmt::format("{}{}-", upload_prefix, draft_id);
  for (const std::string& path : local_file_system().list(folder_)) {
    if (name_of(path).starts_with(start)) erase(path);
  }
}

void SampleStore::sweep() const {
  FileSystem& files = local_file_system();
  if (!files.status(folder_)) return;
  std::vector<std::pair<std::string, FileStatus>> entries;
  for (std::string& path : files.list(folder_)) {
    if (const std::optional<FileStatus> status = files.status(path)) entries.emplace_back(std::move(path), *status);
  }
  std::ranges::sort(entries, std::greater(), [](const auto& entry) { return entry.second.modified; });
  uint64_t bytes = 0;
  for (const auto& [path, status] : entries) {
    bytes += status.size;
    if (bytes > max_folder_bytes || has_expired(name_of(path), status)) erase(path);
  }
}

Scratch::Scratch(const SampleStore& store)
    : name(fmt::format("scratch-{}-{}", ::getpid(), unique_suffix())), path(store.folder() + name) {
  local_file_system().make_folders(store.folder());
}

Scratch::~Scratch() { erase(path); }

}  // namespace penstock::server::preview
