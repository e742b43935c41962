#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/error.h"
#include "base/file_system.h"

// What all of the hub's files share. docs/connectors/hub.md describes them.
namespace penstock::hub {

// It also chooses a key's partition, so it never changes.
uint64_t checksum(std::string_view bytes);
// Never 0.
uint64_t random_id();

[[noreturn]] void report_damage(const std::string& path, std::string_view what);

// Null if there is no such file, as when another process has just removed it.
std::unique_ptr<File> open_if_there(FileSystem& files, const std::string& path);
// Waits for other holders, which only ever hold it for a write.
std::unique_ptr<FileLock> wait_for_lock(FileSystem& files, const std::string& path);

// A preamble starts a file: a mark, the version, a size, that many bytes of content, and a checksum.
inline constexpr size_t preamble_overhead = 24;
// Makes or replaces a file that holds only a preamble, durably and in one step. One process at a time may.
void write_preamble(FileSystem& files, const std::string& path, std::string_view content);
// The content. Throws if it is damaged, or of a later version.
Buffer read_preamble(File& file, const std::string& path);

}  // namespace penstock::hub
