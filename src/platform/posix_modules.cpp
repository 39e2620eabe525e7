// The parts of the program that are loaded only when they are needed.

#include <filesystem>

#include <dlfcn.h>

#include "platform/posix.h"

namespace wheelgate {

void* module_function(const std::string& module, const char* function) {
  std::error_code code;
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe", code).parent_path();
  if (code) fail_with_code(code.value(), "cannot find the program's own folder through /proc");
  // A build leaves it beside the program. cmake/Install.cmake names the other place.
  std::filesystem::path path = folder / (module + ".so");
  if (!std::filesystem::exists(path, code)) path = folder.parent_path() / "libexec/wheelgate" / path.filename();
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, function) : nullptr;
  if (address == nullptr) {
    throw Error(ErrorKind::io, std::string("a part of wheelgate cannot be loaded, so install it again: ") + dlerror());
  }
  return address;
}

}  // namespace wheelgate
