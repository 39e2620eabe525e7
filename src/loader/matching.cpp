#include "loader/matching.h"

#include "loader/process.h"

namespace wheelgate {
namespace {

// dyld loads only its process's platform, but for macOS's libraries under Catalyst; glibc only the ABIs that it knows.
bool is_for_other_system(const Binary& library, const Binary& requester, Libc libc) {
  if (library.format() == BinaryFormat::elf) {
    return libc == Libc::glibc && has_glibc_abi(requester) && !has_glibc_abi(library);
  }
  const std::string_view given = library.apple_platform();
  const std::string_view wanted = requester.apple_platform();
  return !given.empty() && !wanted.empty() && given != wanted && !(wanted == "maccatalyst" && given == "macos");
}

}  // namespace

bool can_load_beside(const Binary& library, const Binary& requester, Libc libc) {
  const bool fits = library.machine == requester.machine && library.bits == requester.bits;
  const bool adapts = library.is_hybrid() || library.is_any_cpu() || requester.is_hybrid();
  return library.format() == requester.format() && (fits || adapts) && !is_for_other_system(library, requester, libc);
}

std::optional<std::string_view> after_token(std::string_view path, std::string_view token) {
  if (!path.starts_with(token)) return std::nullopt;
  path.remove_prefix(token.size());
  if (!path.empty() && !path.starts_with('/')) return std::nullopt;
  return path.substr(std::min(path.find_first_not_of('/'), path.size()));
}

}  // namespace wheelgate
