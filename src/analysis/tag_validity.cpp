// An installer lists the tags that its Python and its system support, and compares a wheel's tags with those as text.
// So a tag is dead if no such list holds it, however plain its meaning. The lists are those of `packaging.tags`.

#include "analysis/tag_validity.h"

#include <algorithm>

#include "base/text.h"
#include "model/cursor.h"
#include "model/platform.h"

namespace wheelgate {
namespace {

using Fault = std::optional<std::string>;

bool is_one_of(std::string_view word, std::string_view words) { return std::ranges::contains(split(words, ' '), word); }

Fault unless_among(const std::string& architecture, std::string_view known) {
  if (is_one_of(architecture, known)) return std::nullopt;
  return text("'{}' is none of that system's machines: {}", architecture, replace_all(known, " ", ", "));
}

Fault linux_fault(const Platform& platform) {
  const std::string& architecture = platform.architecture;
  if (platform.libc != Libc::glibc) {
    if (platform.libc == Libc::musl && platform.floor[0] != 1) return "musl's major version is 1";
    // Any other name may be what some kernel calls its machine.
    if (!architecture.empty() && !is_one_of(architecture, "amd64 arm64 x64 x86 32 64 any universal2")) return {};
    return text("Linux calls no machine '{}'", architecture);
  }
  if (Fault fault =
          unless_among(architecture, "x86_64 i686 aarch64 armv7l armv8l ppc64 ppc64le s390x riscv64 loongarch64"))
    return fault;
  const uint64_t oldest = is_one_of(architecture, "x86_64 i686") ? 5 : 17;
  if (platform.floor[0] != 2) return "glibc's major version is 2";
  if (platform.floor[1] < oldest) return text("manylinux for {} starts at glibc 2.{}", architecture, oldest);
  return std::nullopt;
}

Fault macos_fault(const Platform& platform) {
  const std::string& architecture = platform.architecture;
  if (Fault fault =
          unless_among(architecture, "arm64 x86_64 universal2 universal intel i386 ppc ppc64 fat fat3 fat32 fat64"))
    return fault;
  if (platform.floor[0] > 10) return platform.floor[1] == 0 ? Fault() : "from macOS 11 on, the minor version must be 0";
  if (architecture == "arm64") return "macOS for arm64 starts at 11_0";
  if (platform.floor[0] < 10 || platform.floor[1] > 16) return "there is no such version of macOS";
  if (platform.floor[1] < 4 && !is_one_of(architecture, "ppc fat fat3 fat32 universal"))
    return text("macOS for {} starts at 10_4", architecture);
  return std::nullopt;
}

Fault ios_fault(const Platform& platform) {
  if (platform.floor[0] < 12 || platform.floor[1] > 9) return "installers list iOS from 12_0, with minor versions to 9";
  if (!platform.is_simulator && !platform.tag.ends_with("_iphoneos"))
    return "it must end in iphoneos or iphonesimulator";
  return unless_among(platform.architecture, platform.is_simulator ? "arm64 x86_64" : "arm64");
}

// Python names any other system by its kernel and its machine, as in freebsd_14_0_release_amd64.
Fault other_system_fault(const std::string& tag) {
  for (const std::string_view family : {"manylinux", "musllinux", "macosx", "ios_", "android"}) {
    if (tag.starts_with(family)) return "its version is missing or malformed";
  }
  const auto starts_with = [&](std::string_view start) { return tag.starts_with(start); };
  const bool is_misspelt = std::ranges::any_of(split("many musl linux mac osx darwin win x86 any", ' '), starts_with);
  if (is_misspelt || (!tag.contains('_') && tag != "mingw")) return "there is no such platform";
  return std::nullopt;
}

Fault platform_fault(const std::string& tag) {
  if (tag == "any" || tag == "win32") return std::nullopt;
  const Platform platform = parse_platform(tag);
  if (platform.os == Os::any || !std::ranges::all_of(tag, is_word)) return "there is no such platform";
  if (platform.os == Os::other) return other_system_fault(tag);
  const auto is_padded = [](std::string_view part) { return part.size() > 1 && part[0] == '0'; };
  if (std::ranges::any_of(split(tag, '_'), is_padded)) return "its version has a leading zero";
  if (platform.os == Os::gnu_linux) return linux_fault(platform);
  if (platform.os == Os::macos) return macos_fault(platform);
  if (platform.os == Os::ios) return ios_fault(platform);
  if (platform.os == Os::windows) return unless_among(platform.architecture, "amd64 arm64 arm32 ia64");
  if (platform.os == Os::emscripten) return unless_among(platform.architecture, "wasm32 wasm64");
  if (platform.floor[0] < 16) return "installers list Android from API level 16";
  return unless_among(platform.architecture, "arm64_v8a armeabi_v7a x86_64 x86");
}

// The flags are those of PEP 3149, in their order. Python 3.3 dropped `u`, 3.8 dropped `m`, and 3.13 added `t`.
bool is_abi_of(const std::string& abi, const std::string& python, int major, int minor) {
  const std::pair version(major, minor);
  if (abi == "abi3" || abi == "abi3t") return version >= std::pair(3, 2);
  Cursor cursor{abi};
  if (!cursor.accept(python)) return false;
  if (version >= std::pair(3, 13)) cursor.accept("t");
  cursor.accept("d");
  if (version < std::pair(3, 8)) cursor.accept("m");
  if (version < std::pair(3, 3)) cursor.accept("u");
  return cursor.at_end();
}

Fault python_fault(const Tag& tag) {
  if (tag.abi != "none" && tag.platform == "any") return "the platform `any` goes only with the ABI `none`";
  const auto python = parse_python_tag(tag.python);
  if (std::ranges::none_of(tag.python, is_digit) ||
      (python && is_one_of(python->implementation, "python cpython pypy")))
    return text("'{}' is not a Python tag, such as py3 or cp312", tag.python);
  if (!python || (python->implementation != "py" && python->implementation != "cp")) return std::nullopt;
  const std::string minor = python->minor ? std::to_string(*python->minor) : "";
  if (tag.python != text("{}{}{}", python->implementation, python->major, minor) || python->major < 2 ||
      python->major > 3)
    return text("no Python has the tag {}", tag.python);
  if (python->implementation == "py")
    return tag.abi == "none" ? Fault() : text("{} goes only with the ABI `none`", tag.python);
  if (!python->minor) return "a CPython tag must have a minor version, as cp312 does";
  if (tag.abi == "none" || is_abi_of(tag.abi, tag.python, python->major, *python->minor)) return std::nullopt;
  return text("{} has no ABI {}", tag.python, tag.abi);
}

}  // namespace

std::optional<std::string> tag_fault(const Tag& tag) {
  if (Fault fault = platform_fault(tag.platform)) return fault;
  return python_fault(tag);
}

}  // namespace wheelgate
