#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/binary.h"
#include "model/marker.h"

namespace wheelgate {

// `other` has a well-formed name that we know nothing about, such as freebsd_14_0_release_amd64.
enum class Os { any, gnu_linux, macos, windows, ios, android, emscripten, other };
// `unstated` also stands for a bare linux_x86_64, which promises no C library.
enum class Libc { unstated, glibc, musl };

// What a wheel's platform tag or a conda package's subdir claims.
struct Platform {
  std::string tag;  // as given
  Os os = Os::other;
  Libc libc = Libc::unstated;
  // The oldest system promised, or empty: glibc "2.17", musl "1.2", macOS "11.0", iOS "13.0", Android API "27",
  // Pyodide ABI "2026.0". A conda subdir states none.
  std::string floor;
  std::string architecture;           // as the tag spells it: "armv7l", "universal2", "amd64"
  std::vector<std::string> machines;  // as in Binary::machine; empty for `any` and for an unknown architecture
  bool is_simulator = false;          // iOS
  bool is_conda = false;
};

// Never fails: what is not understood is Os::other.
Platform parse_platform(std::string_view tag);
std::vector<Platform> parse_platforms(const std::vector<std::string>& tags);

// "any", "linux", "macos" and so on.
std::string_view to_string(Os os);
// The format that the system loads, if it is one of ours.
std::optional<BinaryFormat> binary_format_of(Os os);

// The marker variables that a platform and a Python tag such as "cp312" settle. `extra` is left unknown, and so is
// platform_machine for several machines. An abi3 wheel's tag, like "py38", is only a floor: pass "cp3" for it.
Environment marker_environment(const Platform& platform, std::string_view python_tag = {});

}  // namespace wheelgate
