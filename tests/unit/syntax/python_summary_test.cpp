#include "syntax/python_summary.h"

#include <doctest/doctest.h>

#include "base/error.h"
#include "base/text.h"

namespace wheelgate {
namespace {

constexpr PythonTargets windows = system_targets(PythonSystem::windows);
constexpr PythonTargets other = system_targets(PythonSystem::other);

// The guard of the last import.
PythonGuard guard_in(std::string_view source) {
  const PythonSummary summary = summarize_python("import sys, os\n" + std::string(source));
  REQUIRE(!summary.fault);
  return summary.imports.back().guard;
}

std::string reads_in(std::string_view source) {
  std::vector<std::string> reads;
  for (const PythonRead& read : summarize_python(source).reads) {
    const std::string start = read.anchor == PythonRead::Anchor::own_folder ? "here" : read.package;
    reads.push_back(text("{}{}:{}", read.is_written ? "write " : "", start, read.path));
  }
  return join(reads, " ");
}

TEST_CASE("conditions on the version decide where an import runs") {
  CHECK(guard_in("if sys.version_info >= (3, 11): import a").surely == pythons_since(11));
  CHECK(guard_in("if sys.version_info > (3, 11): import a").surely == pythons_since(11));
  CHECK(guard_in("if sys.version_info[:2] > (3, 11): import a").surely == pythons_since(12));
  CHECK(guard_in("if (3, 9) <= sys.version_info < (3, 11): import a").surely == 0);
  CHECK(guard_in("if sys.version_info.minor == 9: pass\nelse: import a").surely == ~python_targets(9));
  CHECK(guard_in("from sys import version_info as v\nOLD = v[0] == 2\nif OLD: import a").maybe == 0);
  const PythonGuard micro = guard_in("if sys.version_info >= (3, 11, 4): import a");
  CHECK(micro.surely == pythons_since(12));
  CHECK(micro.maybe == pythons_since(11));
}

TEST_CASE("conditions on the system decide where an import runs") {
  CHECK(guard_in("if os.name == 'nt': import a").surely == windows);
  CHECK(guard_in("if 'win' in sys.platform: import a").surely == (windows | system_targets(PythonSystem::macos)));
  CHECK(guard_in("if not sys.platform.startswith(('win', 'cyg')): import a").surely == ~(windows | other));
  CHECK(guard_in("if sys.platform != 'win32': raise ImportError\nimport a").surely == (windows | other));
  CHECK(guard_in("if typing.TYPE_CHECKING or __name__ == '__main__': import a").maybe == 0);
}

TEST_CASE("a return under an unknown condition makes what follows unsure, and a raise does not") {
  CHECK(guard_in("def f():\n if x: return\n import a").surely == 0);
  CHECK(guard_in("def f():\n if x: raise E\n import a").surely == all_targets);
  CHECK(guard_in("def f():\n for x in y: break\n import a").surely == all_targets);
}

TEST_CASE("only a handler that recovers catches an import") {
  CHECK(guard_in("try: import a\nexcept ImportError: a = None").is_caught);
  CHECK(guard_in("try: import a\nexcept Exception as e:\n if e.name != 'a': raise").is_caught);
  CHECK(guard_in("with suppress(ImportError): import a").is_caught);
  CHECK(!guard_in("try: import a\nexcept ValueError: pass").is_caught);
  CHECK(!guard_in("try: import a\nfinally: pass").is_caught);
  const PythonGuard explained = guard_in("try: import a\nexcept ImportError: sys.exit('install a')");
  CHECK((explained.is_explained && !explained.is_caught));
  CHECK(guard_in("try: import a\nexcept ImportError: import b").in_handler == 1);
}

TEST_CASE("paths are followed through variables") {
  CHECK(reads_in("import os\nH = os.path.dirname(__file__)\nopen(os.path.join(H, '..', 'a.txt'))") == "here:../a.txt");
  CHECK(reads_in("from pathlib import Path as P\n(P(__file__).parents[1] / 'a').open('w')") == "write here:../a");
  CHECK(reads_in("from importlib.resources import files\nfiles('a.b').joinpath('c').read_text()") == "a.b:c");
  CHECK(reads_in("import pkgutil\npkgutil.get_data(__name__, 'a/b')\nopen('README')") == "here:a/b :README");
  CHECK(reads_in("P = 'a'\ndef f(P): open(P)\nopen('/etc/a')\nopen(__file__)").empty());
}

TEST_CASE("calls give the values that are spelled out") {
  constexpr std::string_view functions[] = {"Extension"};
  const auto calls = find_python_calls(
      "from setuptools import Extension as E\nS = ['a.c', f()]\nE('m', sources=S + ['b' '.c'], x=y)", functions);
  REQUIRE(calls.size() == 1);
  REQUIRE(calls[0].arguments.size() == 3);
  CHECK(calls[0].line == 3);
  CHECK(join(calls[0].arguments[0].values, " ") == "m");
  CHECK(calls[0].arguments[1].keyword == "sources");
  CHECK(join(calls[0].arguments[1].values, " ") == "a.c b.c");
  CHECK(calls[0].arguments[2].values.empty());
}

TEST_CASE("nesting is bounded, and a long table is not kept") {
  CHECK(summarize_python("x = " + std::string(201, '(')).fault->message == "brackets are nested more than 200 deep");
  CHECK(!summarize_python("x = " + std::string(200, '(') + std::string(200, ')')).fault);
  CHECK_THROWS_AS(summarize_python("x = " + std::string(10'000, '-') + "1"), Error);
  std::string table = "x = [";
  for (int i = 0; i < 3'000'000; ++i) table += "1,";
  CHECK(summarize_python(table + "]").names == "x ");
}

}  // namespace
}  // namespace wheelgate
