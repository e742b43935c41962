#pragma once

#include <string>

namespace penstock {

// A library that few jobs need, loaded on first use so that the others start without it. It is never unloaded.
class SharedLibrary {
 public:
  // `purpose` ends the sentence "Cannot load FILE, which is needed for ...". Both calls throw an Error.
  SharedLibrary(const std::string& file, std::string purpose);

  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;
  [[noreturn]] void refuse() const;

  std::string file_;
  std::string purpose_;
  void* handle_;
};

// Where one of Penstock's own modules is: beside the program.
std::string module_path(const std::string& name);

// In a struct with a SharedLibrary called `library`: a member that stands for the library's function of that name.
// NOLINTNEXTLINE(bugprone-macro-parentheses): a name cannot take them.
#define PENSTOCK_IMPORT(function) decltype(&::function) function = library.find<decltype(::function)>(#function)

}  // namespace penstock
