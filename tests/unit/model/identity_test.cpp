#include "model/identity.h"

#include <doctest/doctest.h>

namespace wheelgate {

TEST_CASE("a stable path drops what changes between builds") {
  const auto stable = [](std::string_view path) { return stable_path(path, {.version = "2.5.0"}); };
  CHECK(stable("demo-2.5.0.dist-info/RECORD") == "demo-*.dist-info/RECORD");
  CHECK(stable("demo/_c.cpython-312-x86_64-linux-gnu.so") == "demo/_c.so");
  CHECK(stable("demo/_c.cp313t-win_amd64.pyd") == "demo/_c.pyd");
  CHECK(stable("demo.libs/libgfortran-040039e1-0352e75f.so.5.0.0") == "demo.libs/libgfortran.so");
  CHECK(stable("demo.libs/msvcp140-263139962577ecda4cd9469ca360a746.dll") == "demo.libs/msvcp140.dll");
  CHECK(stable("demo/.dylibs/libjpeg.62.4.0.dylib") == "demo/.dylibs/libjpeg.dylib");
  CHECK(stable("lib/python3.12/site-packages/a.py") == "lib/python*/site-packages/a.py");
  CHECK(stable("demo/data-12345678.json") == "demo/data-12345678.json");
}

TEST_CASE("local builds belong to one release") {
  CHECK(release_of({.name = "My_Demo", .version = "1.0+cu12"}) == "my-demo 1.0");
}

}  // namespace wheelgate
