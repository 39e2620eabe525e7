// The parts of the program that are loaded only when they are needed.

#include <filesystem>

#include <dlfcn.h>

#include "platform/posix.h"

#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

namespace wheelgate {
namespace {

std::string program_path() {
#ifdef __APPLE__
  std::array<char, 4096> path{};
  uint32_t size = path.size();
  return _NSGetExecutablePath(path.data(), &size) == 0 ? path.data() : "";
#else
  return "/proc/self/exe";
#endif
}

}  // namespace

void* module_function(const std::string& module, const char* function) {
  std::error_code code;
  const std::filesystem::path folder = std::filesystem::canonical(program_path(), code).parent_path();
  if (code) fail_with_code(code.value(), "cannot find the program's own folder through " + program_path());
  // A build leaves it beside the program. cmake/Install.cmake names the other place.
  std::filesystem::path path = folder / (module + ".so");
  if (!std::filesystem::exists(path, code)) path = folder.parent_path() / "libexec/wheelgate" / path.filename();
  void* handle = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, function) : nullptr;
  if (address == nullptr) fail_to_load(dlerror());
  return address;
}

}  // namespace wheelgate
