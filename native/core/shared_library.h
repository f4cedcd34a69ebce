#pragma once

#include <dlfcn.h>

namespace headrace {

// A library that is loaded at run time, and never unloaded. Derive from it, with a member for each function.
class SharedLibrary {
 public:
  explicit SharedLibrary(const char* name) : handle_(dlopen(name, RTLD_NOW | RTLD_LOCAL)) {}

  // Null where the library or the function is missing.
  template <class Function>
  Function* find(const char* name) {
    void* symbol = handle_ ? dlsym(handle_, name) : nullptr;
    complete_ &= symbol != nullptr;
    return reinterpret_cast<Function*>(symbol);
  }

  // Whether every function so far was found.
  bool complete() const { return complete_; }

 private:
  void* const handle_;
  bool complete_ = true;
};

}  // namespace headrace
