// A wheel's platform tag is FAMILY[_MAJOR[_MINOR]]_ARCHITECTURE, and a conda subdir is SYSTEM-ARCHITECTURE.

#include "model/platform.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/cursor.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

struct Family {
  std::string_view prefix;
  Os os;
  Libc libc = Libc::unstated;
  int version_parts = 0;
  std::string_view floor;  // if the prefix implies it
};

constexpr Family families[] = {
    {"manylinux_", Os::gnu_linux, Libc::glibc, 2},
    {"manylinux1_", Os::gnu_linux, Libc::glibc, 0, "2.5"},
    {"manylinux2010_", Os::gnu_linux, Libc::glibc, 0, "2.12"},
    {"manylinux2014_", Os::gnu_linux, Libc::glibc, 0, "2.17"},
    {"musllinux_", Os::gnu_linux, Libc::musl, 2},
    {"linux_", Os::gnu_linux},
    {"macosx_", Os::macos, Libc::unstated, 2},
    {"win_", Os::windows},
    {"ios_", Os::ios, Libc::unstated, 2},
    {"android_", Os::android, Libc::unstated, 1},
    {"pyodide_", Os::emscripten, Libc::unstated, 2},
    {"pyemscripten_", Os::emscripten, Libc::unstated, 2},
    {"emscripten_", Os::emscripten, Libc::unstated, 3},
    {"linux-", Os::gnu_linux, Libc::glibc},
    {"osx-", Os::macos},
    {"win-", Os::windows},
    {"emscripten-", Os::emscripten},
};

constexpr std::pair<std::string_view, std::string_view> architectures[] = {
    {"x86_64", "x86_64"},
    {"amd64", "x86_64"},
    {"64", "x86_64"},
    {"i686", "i686"},
    {"i386", "i686"},
    {"x86", "i686"},
    {"32", "i686"},
    {"aarch64", "aarch64"},
    {"arm64", "aarch64"},
    {"arm64_v8a", "aarch64"},
    {"armv6l", "arm"},
    {"armv7l", "arm"},
    {"armv8l", "arm"},
    {"armeabi_v7a", "arm"},
    {"ppc", "ppc"},
    {"ppc64", "ppc64"},
    {"ppc64le", "ppc64le"},
    {"s390x", "s390x"},
    {"riscv64", "riscv64"},
    {"loongarch64", "loongarch64"},
    {"wasm32", "wasm32"},
    {"universal2", "x86_64 aarch64"},
    {"intel", "x86_64 i686"},
    {"fat", "i686 ppc"},
    {"fat3", "x86_64 i686 ppc"},
    {"fat32", "x86_64 i686 ppc"},
    {"fat64", "x86_64 ppc64"},
    {"universal", "x86_64 i686 ppc ppc64"},
};

std::vector<Machine> machines_of(std::string_view architecture) {
  for (const auto& [name, machines] : architectures) {
    if (name != architecture) continue;
    return split(machines, ' ') | std::views::transform(parse_machine) | std::ranges::to<std::vector>();
  }
  return {};
}

std::optional<Platform> parse_as(const Family& family, std::string_view tag) {
  Cursor cursor{tag};
  if (!cursor.accept(family.prefix)) return std::nullopt;
  Platform platform{.os = family.os, .libc = family.libc};
  std::string floor(family.floor);
  for (int index = 0; index < family.version_parts; ++index) {
    const std::string_view number = cursor.take_while(is_digit);
    if (number.empty() || !cursor.accept("_")) return std::nullopt;
    floor += text("{}.", number);
  }
  platform.floor = DottedVersion(floor);
  platform.is_simulator = family.os == Os::ios && tag.ends_with("_iphonesimulator");
  platform.architecture = family.os == Os::ios ? cursor.rest.substr(0, cursor.rest.rfind("_iphone")) : cursor.rest;
  platform.machines = machines_of(platform.architecture);
  return platform;
}

Platform parse_known(std::string_view tag) {
  if (tag == "any" || tag == "noarch") return {.os = Os::any};
  for (const Family& family : families) {
    if (auto platform = parse_as(family, tag == "win32" ? "win_x86" : tag)) return *platform;
  }
  return {};
}

// In the order of Os.
constexpr PlatformModel models[] = {
    {.os = Os::any, .name = "any", .has_exact_loader = true},
    {.os = Os::gnu_linux,
     .name = "linux",
     .format = BinaryFormat::elf,
     .os_name = "posix",
     .sys_platform = "linux",
     .platform_system = "Linux",
     .has_exact_loader = true},
    {.os = Os::macos,
     .name = "macos",
     .format = BinaryFormat::macho,
     .os_name = "posix",
     .sys_platform = "darwin",
     .platform_system = "Darwin",
     .has_exact_loader = true},
    {.os = Os::windows,
     .name = "windows",
     .format = BinaryFormat::pe,
     .os_name = "nt",
     .sys_platform = "win32",
     .platform_system = "Windows",
     .module_ending = ".pyd",
     .has_exact_loader = true,
     .has_execute_bit = false},
    {.os = Os::ios,
     .name = "ios",
     .format = BinaryFormat::macho,
     .os_name = "posix",
     .sys_platform = "ios",
     .has_exact_loader = true,
     .modules_link_python = true},
    {.os = Os::android,
     .name = "android",
     .format = BinaryFormat::elf,
     .os_name = "posix",
     .sys_platform = "android",
     .platform_system = "Android",
     .has_exact_loader = true,
     .modules_link_python = true},
    {.os = Os::emscripten,
     .name = "emscripten",
     .format = BinaryFormat::wasm,
     .os_name = "posix",
     .sys_platform = "emscripten",
     .platform_system = "Emscripten",
     .has_exact_loader = true},
    {.os = Os::other, .name = "other"},
};

// Empty where it varies: a 32-bit Python on Windows reports the machine of the system that runs it.
std::string platform_machine(const Platform& platform) {
  if (platform.machines.size() != 1 || platform.os == Os::ios) return "";
  const Machine machine = platform.machines.front();
  if (platform.os == Os::windows)
    return machine == Machine::x86_64 ? "AMD64" : (machine == Machine::aarch64 ? "ARM64" : "");
  if (machine == Machine::arm) return platform.os == Os::android ? "" : platform.architecture;
  return std::string(platform.os == Os::macos ? apple_name(machine) : to_string(machine));
}

void describe_python(const PythonTag& python, Environment& environment) {
  static constexpr std::string_view implementations[][3] = {
      {"cp", "cpython", "CPython"}, {"pp", "pypy", "PyPy"}, {"graalpy", "graalpy", "GraalVM"}};
  for (const auto& [prefix, name, title] : implementations) {
    if (prefix != python.implementation) continue;
    environment["implementation_name"] = name;
    environment["platform_python_implementation"] = title;
    if (python.minor) environment["python_version"] = text("{}.{}", python.major, *python.minor);
  }
}

}  // namespace

Platform parse_platform(std::string_view tag) {
  Platform platform = parse_known(tag);
  platform.tag = tag;
  platform.is_conda = tag == "noarch" || tag.contains('-');
  return platform;
}

std::vector<Platform> parse_platforms(const std::vector<std::string>& tags) {
  std::vector<Platform> platforms(tags.size());
  std::ranges::transform(tags, platforms.begin(), parse_platform);
  return platforms;
}

std::string_view to_string(Libc libc) { return libc == Libc::musl ? "musl" : "glibc"; }

const PlatformModel& model_of(Os os) { return models[std::to_underlying(os)]; }

Environment marker_environment(const Platform& platform, std::string_view python_tag) {
  const PlatformModel& system = platform.model();
  Environment environment{{"os_name", std::string(system.os_name)},
                          {"sys_platform", std::string(system.sys_platform)},
                          {"platform_system", std::string(system.platform_system)},
                          {"platform_machine", platform_machine(platform)}};
  std::erase_if(environment, [](const auto& variable) { return variable.second.empty(); });
  if (const auto python = parse_python_tag(python_tag)) describe_python(*python, environment);
  return environment;
}

}  // namespace wheelgate
