#include "model/platform.h"

#include <doctest/doctest.h>

#include "base/text.h"
#include "model/tag.h"

namespace wheelgate {
namespace {

std::string described(std::string_view tag) {
  const Platform platform = parse_platform(tag);
  std::vector<std::string> machines;
  machines.reserve(platform.machines.size());
  for (const Machine machine : platform.machines) machines.emplace_back(to_string(machine));
  return text("{}/{}/{}", platform.model().name, platform.floor, join(machines, "+"));
}

std::optional<bool> holds(std::string_view marker, std::string_view platform, std::string_view python) {
  return evaluate(parse_marker(marker), marker_environment(parse_platform(platform), python));
}

TEST_CASE("a platform tag gives a system, a floor and machines") {
  CHECK(described("manylinux_2_28_x86_64") == "linux/2.28/x86_64");
  CHECK(described("manylinux1_i686") == "linux/2.5/i686");
  CHECK(described("manylinux2014_armv7l") == "linux/2.17/arm");
  CHECK(described("musllinux_1_2_aarch64") == "linux/1.2/aarch64");
  CHECK(described("macosx_10_9_universal2") == "macos/10.9/x86_64+aarch64");
  CHECK(described("win32") == "windows//i686");
  CHECK(described("ios_13_0_x86_64_iphonesimulator") == "ios/13.0/x86_64");
  CHECK(described("android_27_arm64_v8a") == "android/27/aarch64");
  CHECK(described("pyemscripten_2026_0_wasm32") == "emscripten/2026.0/wasm32");
  CHECK(described("osx-arm64") == "macos//aarch64");
  CHECK(described("noarch") == "any//");
  CHECK(described("linux_mips") == "linux//");
  CHECK(described("manylinux_x86_64") == "other//");
  CHECK(parse_platform("linux_x86_64").libc == Libc::unstated);
  CHECK(parse_platform("musllinux_1_2_x86_64").libc == Libc::musl);
}

TEST_CASE("tags settle some marker variables and leave the others unknown") {
  CHECK(holds("platform_system == 'Linux' and platform_machine == 'x86_64'", "manylinux1_x86_64", "py3") == true);
  CHECK(holds("platform_machine == 'arm64'", "macosx_11_0_arm64", "py3") == true);
  CHECK(holds("platform_machine == 'x86_64'", "win_amd64", "py3") == false);
  CHECK(holds("python_full_version < '3.11.3'", "any", "cp312") == false);
  CHECK_FALSE(holds("python_full_version < '3.12.3'", "any", "cp312").has_value());
  CHECK_FALSE(holds("platform_machine == 'arm64'", "macosx_11_0_universal2", "cp312").has_value());
  CHECK_FALSE(holds("python_version == '3.8'", "any", "py38").has_value());
}

TEST_CASE("a sixth field of a wheel's name is a build tag or a variant label") {
  CHECK(parse_wheel_name("a-1-2b-py3-none-any.whl")->build == "2b");
  CHECK(parse_wheel_name("a-1-py3-none-any-cu12.8.whl")->variant == "cu12.8");
  CHECK(parse_wheel_name("a-1-2-py3-none-any-null.whl")->platforms.front() == "any");
  CHECK(wheel_name_fault("a-1-nightly-py3-none-any.whl") == "the build tag 'nightly' does not start with a digit");
}

TEST_CASE("a marker's depth is bounded") { CHECK_THROWS(parse_marker(std::string(100000, '('))); }

}  // namespace
}  // namespace wheelgate
