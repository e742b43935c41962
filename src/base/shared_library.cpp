#include "base/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "base/error.h"

namespace penstock {

SharedLibrary::SharedLibrary(const std::string& file, std::string purpose)
    : file_(file), purpose_(std::move(purpose)), handle_(::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) refuse();
}

std::string module_path(const std::string& name) {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename(name);
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = ::dlsym(handle_, name);
  if (address == nullptr) refuse();
  return address;
}

void SharedLibrary::refuse() const {
  // Only Penstock's own modules are loaded by path; the system finds the other libraries by name.
  const std::filesystem::path path(file_);
  const std::string name = path.filename();
  throw Error::failure(fmt::format("Cannot load {}, which is needed for {}: {}", name, purpose_, ::dlerror()),
                       path.has_parent_path() ? fmt::format("Keep {} in the same folder as the program.", name)
                                              : fmt::format("Install {}, or add its folder to LD_LIBRARY_PATH.", name));
}

}  // namespace penstock
