#include "analysis/installer.h"

#include <doctest/doctest.h>

#include "analysis/markers.h"

namespace wheelgate {

TEST_CASE("which Python tags an installer takes") {
  struct Case {
    std::string own;
    std::string python;
    std::string abi;
    bool is_taken;
  };
  const std::vector<Case> cases{
      {"cp312", "cp312", "cp312", true},   {"cp312", "cp311", "cp311", false},  {"cp312", "cp39", "abi3", true},
      {"cp312", "cp313", "abi3", false},   {"cp314t", "cp39", "abi3", false},   {"cp314t", "cp314", "cp314t", true},
      {"cp314", "cp314", "cp314t", false}, {"cp312", "cp312", "cp312d", false}, {"cp312", "py38", "none", true},
      {"cp312", "cp38", "none", false},    {"cp312", "py2", "none", false},     {"pp310", "py3", "none", true},
      {"pp310", "cp39", "abi3", false}};
  for (const Case& one : cases) {
    INFO(one.own, " with ", one.python, "-", one.abi);
    const Installer installer{.python = parse_python_tag(one.own).value_or(PythonTag())};
    CHECK(installer.takes_python(std::array{one.python}, std::array{one.abi}) == one.is_taken);
  }
}

TEST_CASE("which platform tags a system takes") {
  const TargetSystem system{.libc = Libc::glibc, .libc_version = {2, 28}, .pip_tags = {"manylinux2014"}};
  const std::vector<std::pair<std::string, TagFit>> cases{{"manylinux2014_x86_64", TagFit::taken},
                                                          {"linux_x86_64", TagFit::taken},
                                                          {"manylinux_2_17_x86_64", TagFit::needs_newer_pip},
                                                          {"manylinux_2_28_x86_64", TagFit::needs_newer_pip},
                                                          {"manylinux_2_29_x86_64", TagFit::too_new},
                                                          {"musllinux_1_1_x86_64", TagFit::other_system},
                                                          {"win_amd64", TagFit::other_system}};
  for (const auto& [tag, fit] : cases) {
    INFO(tag);
    CHECK(fit_of(parse_platform(tag), system) == fit);
  }
}

TEST_CASE("whether a marker applies") {
  const auto environments = environments_of({"cp312"}, {"cp312"}, {"manylinux2014_x86_64", "manylinux2014_aarch64"});
  const std::vector<std::pair<std::string, Applies>> cases{{"a", Applies::always},
                                                           {"a; sys_platform == 'linux'", Applies::always},
                                                           {"a; sys_platform == 'linux2'", Applies::never},
                                                           {"a; python_version < '3.9'", Applies::never},
                                                           {"a; python_version >= '3.9'", Applies::always},
                                                           {"a; platform_machine == 'x86_64'", Applies::sometimes},
                                                           {"a; platform_release > '5'", Applies::unknown},
                                                           {"a; extra == 'gpu'", Applies::never}};
  for (const auto& [requirement, expected] : cases) {
    INFO(requirement);
    CHECK(applies(parse_requirement(requirement), environments, "") == expected);
  }
}

}  // namespace wheelgate
