#include "binary/lief.h"

#include <mutex>

#include "base/limits.h"
#include "binary/read.h"
#include "platform/host.h"

namespace wheelgate {
namespace {

constexpr bool has_lief = WHEELGATE_LIEF;

const LiefModule& lief_module() {
  if (!has_lief) fail(ErrorKind::unsupported, "this build of wheelgate lacks LIEF, the library that reads it");
  using Entry = const LiefModule* (*)();
  static const LiefModule* const opened =
      reinterpret_cast<Entry>(module_function("wheelgate-lief", "wheelgate_lief_module"))();
  return *opened;
}

// LIEF's Mbed TLS is built without locks, and one copy of a large file at a time is enough.
std::mutex turn;

template <typename Result>
Result ask(LiefReader<Result> LiefModule::* reader, std::string_view bytes) {
  const std::scoped_lock lock(turn);
  auto answer = (lief_module().*reader)(bytes);
  if (!answer) malformed("{}", answer.error());
  return std::move(*answer);
}

}  // namespace

std::vector<LiefLinkage> reread_with_lief(std::string_view file) {
  const std::vector<Binary> accepted = read_code(file, "", {}).binaries;
  if (accepted.empty() || accepted.front().wasm() != nullptr) malformed("it is not an ELF, Mach-O or PE binary");
  enforce(Limit::reread_size, file.size(), "the size of a file for LIEF to read");
  return ask(&LiefModule::linkage, file);
}

LiefVersionInfo parse_version_info(std::string_view resource) { return ask(&LiefModule::version_info, resource); }
LiefLoadConfig parse_load_config(std::string_view file) { return ask(&LiefModule::load_config, file); }
LiefSignature parse_authenticode(std::string_view der) { return ask(&LiefModule::signature, der); }

}  // namespace wheelgate
