#include "server/store/private_file.h"

#include <fmt/format.h>
#include <sodium.h>

#include "base/file_system.h"

namespace penstock::server {

void write_private_file(const std::string& path, std::string_view bytes) {
  FileSystem& files = local_file_system();
  const std::string pending = fmt::format("{}_tmp_{:08x}_{}", folder_of(path), ::randombytes_random(), name_of(path));
  try {
    const auto file = files.create(pending, FileSystem::private_permissions);
    file->write(bytes);
    file->sync();
    files.rename(pending, path);
  } catch (...) {
    files.remove(pending);
    throw;
  }
}

}  // namespace penstock::server
