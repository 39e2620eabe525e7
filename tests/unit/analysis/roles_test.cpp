#include "analysis/roles.h"

#include <doctest/doctest.h>

#include "analysis/test_data.h"
#include "made_package.h"

namespace wheelgate {

TEST_CASE("a file's role") {
  const MadePackage made(R"(
    given."demo/_a.cpython-312-x86_64-linux-gnu.so".export = ["PyInit__a"]
    given."demo/_b.so".export = ["PyInit__b"]
    given."demo/_c.abi3.so".export = ["answer"]
    given."demo/libd.so".export = ["answer"]
    given."demo/libe.so.1".export = ["PyInit_libe"]
    given."demo/f.py".line = ["#!/usr/bin/env python"]
    given."demo/g".line = ["#!/bin/sh"]
    given."demo/h.pyi".line = ["x: int"]
    given."demo-1.0.dist-info/METADATA" = {}
  )");
  const std::vector<std::pair<std::string, Role>> cases{{"demo/_a.cpython-312-x86_64-linux-gnu.so", Role::module},
                                                        {"demo/_b.so", Role::module},
                                                        {"demo/_c.abi3.so", Role::module},
                                                        {"demo/libd.so", Role::library},
                                                        {"demo/libe.so.1", Role::library},
                                                        {"demo/f.py", Role::python},
                                                        {"demo/g", Role::script},
                                                        {"demo/h.pyi", Role::data},
                                                        {"demo-1.0.dist-info/METADATA", Role::metadata}};
  for (const auto& [path, role] : cases) {
    INFO(path);
    CHECK(role_of(made.analysis, made[path]) == role);
  }
}

TEST_CASE("test data is named as such and is not used") {
  const MadePackage made(R"(
    given."demo/__init__.py".line = ["from .samples import used"]
    given."demo/samples/used.py".line = ["from . import indirect"]
    given."demo/samples/indirect.py".line = [""]
    given."demo/samples/unused.py".line = ["from . import other"]
    given."demo/samples/other.py".line = [""]
    given."demo/sampler.py".line = [""]
    given."demo/contest/a.py".line = [""]
  )");
  for (const Member& member : made.package.members) {
    INFO(member.path);
    CHECK(is_test_data(made.analysis, member) ==
          (member.path.ends_with("/unused.py") || member.path.ends_with("/other.py")));
  }
}

TEST_CASE("a module among the tests is judged, and a library there is exempt") {
  const MadePackage made(R"(
    given."demo/tests/_a.abi3.so".export = ["PyInit__a"]
    given."demo/tests/libb.so".export = ["answer"]
  )");
  CHECK_FALSE(is_exempt(made.analysis, made["demo/tests/_a.abi3.so"]));
  CHECK(if_not_for_users(made.analysis, made["demo/tests/_a.abi3.so"]) == Mitigation::test_data);
  CHECK(is_exempt(made.analysis, made["demo/tests/libb.so"]));
}

}  // namespace wheelgate
