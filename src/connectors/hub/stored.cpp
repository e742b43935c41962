#include "connectors/hub/stored.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bit>
#include <chrono>
#include <random>
#include <thread>

#include "base/interrupt.h"

namespace penstock::hub {
namespace {

static_assert(std::endian::native == std::endian::little, "Numbers are stored as they lie in memory");

constexpr std::string_view mark = "PENSTHUB";
constexpr uint32_t version = 1;
constexpr size_t content_start = 16;
constexpr uint32_t longest_content = 256 << 20;
// How long a process that was asked to stop still waits for a lock.
constexpr Duration parting_patience = 5 * one_second;

}  // namespace

uint64_t checksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

void report_damage(const std::string& path, std::string_view what) {
  throw Error::failure(fmt::format("{} is damaged: {}", path, what),
                       "Nothing was skipped. Restore the file from a copy, or delete the topic and fill it again.");
}

std::unique_ptr<File> open_if_there(FileSystem& files, const std::string& path) {
  if (!files.status(path)) return nullptr;
  try {
    return files.open(path);
  } catch (const Error&) {
    if (files.status(path)) throw;
    return nullptr;
  }
}

std::unique_ptr<FileLock> wait_for_lock(FileSystem& files, const std::string& path) {
  const Duration start = monotonic_ticks();
  for (;;) {
    if (std::unique_ptr<FileLock> lock = files.try_lock(path)) return lock;
    const Duration waited = monotonic_ticks() - start;
    if (waited > parting_patience && stop_requested()) {
      throw Error::failure(fmt::format("Stopped while another process held {}", path));
    }
    std::this_thread::sleep_for(std::chrono::microseconds(waited < one_second ? 200 : 10'000));
  }
}

void write_preamble(FileSystem& files, const std::string& path, std::string_view content) {
  Buffer bytes(mark);
  bytes.put(version);
  bytes.put(static_cast<uint32_t>(content.size()));
  bytes.append(content);
  bytes.put(checksum(bytes.view()));

  const std::string draft = folder_of(path) + ".draft";
  files.remove(draft);
  const std::unique_ptr<File> file = files.create(draft, FileSystem::usual_permissions);
  file->write(bytes.view());
  file->sync();
  files.rename(draft, path);
}

Buffer read_preamble(File& file, const std::string& path) {
  Buffer bytes;
  const auto read = [&](size_t size) {
    bytes.resize(size);
    if (file.read_at(0, {bytes.data(), size}) < size) report_damage(path, "its start is cut short");
  };
  read(content_start);
  const auto size = load<uint32_t>(bytes.data() + mark.size() + sizeof version);
  if (!bytes.view().starts_with(mark) || size > longest_content) report_damage(path, "it is not a file of the hub");
  read(preamble_overhead + size);
  const std::string_view covered = bytes.view().substr(0, content_start + size);
  if (checksum(covered) != load<uint64_t>(bytes.data() + covered.size())) {
    report_damage(path, "its start does not match its checksum");
  }
  if (const auto found = load<uint32_t>(bytes.data() + mark.size()); found != version) {
    throw Error::failure(fmt::format("{} has version {} of the hub's format, not {}", path, found, version),
                         "Use the later Penstock that wrote it.");
  }
  return Buffer(covered.substr(content_start));
}

}  // namespace penstock::hub
