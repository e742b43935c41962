#include "runtime/state/checkpoint_file.h"

#include <fmt/format.h>

#include "data/compare.h"
#include "data/packing.h"

namespace penstock {
namespace {

constexpr std::string_view magic = "penstock checkpoint\n";
constexpr uint32_t format_version = 1;
constexpr size_t header_size = magic.size() + sizeof format_version;

}  // namespace

Error damaged_state(const std::string& path, std::string_view fault) {
  return Error::failure(
      fmt::format("The checkpoint is damaged: {} {}", path, fault),
      "Restore the state folder from a copy. Removing it starts the job afresh, which repeats output.");
}

std::optional<CheckpointFile> CheckpointFile::read(FileSystem& files, const std::string& path) {
  const std::optional<FileStatus> status = files.status(path);
  if (!status) return std::nullopt;
  Buffer bytes;
  bytes.resize(status->size);
  bytes.resize(files.open(path)->read_at(0, {bytes.data(), bytes.size()}));
  if (bytes.size() < header_size + sizeof(uint64_t) || !bytes.view().starts_with(magic))
    throw damaged_state(path, "does not start as a checkpoint does");
  const std::string_view checked = bytes.view().substr(0, bytes.size() - sizeof(uint64_t));
  if (hash_bytes(checked) != load<uint64_t>(checked.end())) throw damaged_state(path, "does not match its checksum");

  Unpacker saved(checked.substr(magic.size()));
  if (const auto version = saved.get<uint32_t>(); version != format_version) {
    throw Error::failure(
        fmt::format("{} has format {}, and this Penstock reads format {}", path, version, format_version),
        "Run the job with the version that wrote it, or a later one.");
  }
  CheckpointFile file{std::string(saved.bytes()), saved.get<Phase>(), saved.get<uint64_t>()};
  while (!saved.done()) {
    Part part{{saved.get<PartKind>(), std::string(saved.bytes()), std::string(saved.bytes())}, saved.get<uint64_t>()};
    if (saved.get<bool>()) part.state.emplace(saved.bytes());
    file.parts.push_back(std::move(part));
  }
  return file;
}

void CheckpointFile::write(FileSystem& files, const std::string& path) const {
  Buffer bytes(magic);
  bytes.put(format_version);
  pack_bytes(bytes, job_name);
  bytes.put(phase);
  bytes.put(next_number);
  for (const auto& [key, number, state] : parts) {
    bytes.put(key.kind);
    pack_bytes(bytes, key.stage);
    pack_bytes(bytes, key.identity);
    bytes.put(number);
    bytes.put(state.has_value());
    if (!state) continue;
    if (state->size() > UINT32_MAX) throw Error::failure(fmt::format("'{}' has over 4 GiB to checkpoint", key.stage));
    pack_bytes(bytes, state->view());
  }
  bytes.put(hash_bytes(bytes.view()));

  const std::string draft = path + ".new";
  files.remove(draft);
  const std::unique_ptr<File> file = files.create(draft, FileSystem::private_permissions);
  file->write(bytes.view());
  file->sync();
  files.rename(draft, path);
}

}  // namespace penstock
