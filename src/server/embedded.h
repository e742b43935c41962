#pragma once

#include <optional>
#include <span>
#include <string_view>

// The files that the build puts into the program: openapi.json, web/..., examples/... and migrations/AREA/NNN.sql.
namespace penstock::server {

struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

// Sorted by name. The build writes this function.
std::span<const EmbeddedFile> embedded_files();

inline std::optional<std::string_view> find_embedded(std::string_view name) {
  for (const EmbeddedFile& file : embedded_files()) {
    if (file.name == name) return file.bytes;
  }
  return std::nullopt;
}

}  // namespace penstock::server
