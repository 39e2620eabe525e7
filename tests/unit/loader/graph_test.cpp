#include "loader/graph.h"

#include <doctest/doctest.h>

#include "base/text.h"
#include "made_package.h"

namespace wheelgate {

namespace {

// Where `library` comes from, for the file that names it.
Resolution resolution_of(std::string_view library, std::string_view toml) {
  const MadePackage made(toml);
  std::vector<Resolution> found;
  each_link(load_graph(made.analysis), [&](int, const Library& named, const Link& link) {
    if (named.name == library) found.push_back(link.resolution);
  });
  REQUIRE(found.size() == 1);
  return found.front();
}

}  // namespace

TEST_CASE("a search path leads to a bundled library") {
  struct Case {
    std::string platform;
    std::string library;
    std::string rpath;
    Resolution expected;
  };
  const std::string elf = "manylinux_2_28_x86_64";
  const std::string macos = "macosx_11_0_arm64";
  const std::vector<Case> cases{{elf, "libx.so", "$ORIGIN/lib", Resolution::package},
                                {elf, "libx.so", "${ORIGIN}/../demo/lib/", Resolution::package},
                                {elf, "libx.so", "$ORIGIN", Resolution::missing},
                                {elf, "libx.so", "lib", Resolution::missing},
                                {elf, "libx.so", "$ORIGINAL/lib", Resolution::missing},
                                {elf, "libX.so", "$ORIGIN/lib", Resolution::missing},
                                {elf, "libm.so.6", "$ORIGIN/lib", Resolution::system},
                                {macos, "@rpath/libx.so", "@loader_path/lib", Resolution::package},
                                {macos, "@loader_path/lib/libx.so", "/build", Resolution::package},
                                {macos, "@rpath/libx.so", "@executable_path/lib", Resolution::missing},
                                {macos, "@rpath/libx.so", "$ORIGIN/lib", Resolution::missing}};
  for (const Case& one : cases) {
    const std::string toml = text(R"(
      package.platform = "{}"
      given."demo/_a.so" = {{ export = ["PyInit__a"], library = ["{}"], rpath = ["{}"] }}
      given."demo/lib/libx.so".export = ["answer"]
    )",
                                  one.platform, one.library, one.rpath);
    INFO(toml);
    CHECK(resolution_of(one.library, toml) == one.expected);
  }
}

TEST_CASE("glibc hands down an RPATH but no RUNPATH, and musl both") {
  const std::vector<std::tuple<std::string, std::string, Resolution>> cases{
      {"manylinux_2_28", "rpath", Resolution::package},
      {"manylinux_2_28", "runpath", Resolution::missing},
      {"musllinux_1_2", "rpath", Resolution::package},
      {"musllinux_1_2", "runpath", Resolution::package}};
  for (const auto& [platform, kind, expected] : cases) {
    const std::string toml = text(R"(
      package.platform = "{}_x86_64"
      given."demo/_a.so" = {{ export = ["PyInit__a"], library = ["libx.so"], rpath = {{ value = "$ORIGIN/lib", kind = "{}" }} }}
      given."demo/lib/libx.so".library = ["liby.so"]
      given."demo/lib/liby.so".export = ["answer"]
    )",
                                  platform, kind);
    INFO(toml);
    CHECK(resolution_of("liby.so", toml) == expected);
  }
}

TEST_CASE("Windows looks beside a module, in any letter case") {
  for (const std::string path : {"demo/x.dll", "demo/X.DLL", "demo/lib/x.dll"}) {
    const std::string toml = text(R"(
      package.platform = "win_amd64"
      given."demo/_a.pyd" = {{ export = ["PyInit__a"], library = ["x.dll"] }}
      given."{}".export = ["answer"]
    )",
                                  path);
    INFO(path);
    CHECK(resolution_of("x.dll", toml) == (path.contains("lib/") ? Resolution::missing : Resolution::package));
  }
}

}  // namespace wheelgate
