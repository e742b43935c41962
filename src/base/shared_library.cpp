#include "base/shared_library.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <utility>

#include "base/error.h"

namespace penstock {

SharedLibrary::SharedLibrary(const std::string& file, std::string purpose)
    : file_(file), purpose_(std::move(purpose)), handle_(::dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) refuse();
}

void* SharedLibrary::address_of(const char* name) const {
  void* address = ::dlsym(handle_, name);
  if (address == nullptr) refuse();
  return address;
}

void SharedLibrary::refuse() const {
  throw Error::failure(fmt::format("Cannot load {}, which is needed for {}", file_, purpose_), ::dlerror());
}

}  // namespace penstock
