#include "base/pattern.h"

#include <random>

#include <doctest/doctest.h>

#include "base/error.h"

namespace wheelgate {

TEST_CASE("a glob matches the whole value") {
  CHECK(Pattern("llvm::*").matches("llvm::sys::foo(int)"));
  CHECK_FALSE(Pattern("llvm::*").matches("my_llvm::foo"));
  CHECK(Pattern("a{b,c{d,e}}?").matches("ace\xC3\xA9"));
  CHECK(Pattern("operator[](char\\*)").matches("operator[](char*)"));
  CHECK_FALSE(Pattern("char\\*").matches("char16"));
  CHECK(Pattern("C:\\Users*").matches("C:\\Users\\x"));
  CHECK(Pattern("*b").matches(std::string("\xFF\n\0b", 4)));
}

TEST_CASE("in a path only ** crosses a slash") {
  CHECK_FALSE(Pattern("*.so", GlobMode::path).matches("a/b.so"));
  CHECK(Pattern("**/*.so", GlobMode::path).matches("b.so"));
  CHECK(Pattern("a/**/*.so", GlobMode::path).matches("a/b/c/d.so"));
  CHECK_FALSE(Pattern("a/**", GlobMode::path).matches("ab/c"));
}

TEST_CASE("a filter with only exclusions keeps the rest") {
  const Filter filter({"!**/tests/**"}, GlobMode::path);
  CHECK(filter.matches("a/b.py"));
  CHECK_FALSE(filter.matches("a/tests/b.py"));
}

TEST_CASE("bad patterns are named") {
  CHECK_THROWS_WITH_AS(Pattern("re:(a"), "the pattern 're:(a' is not valid: missing ): (a", Error);
  CHECK_THROWS_AS(Pattern("{a"), Error);
}

TEST_CASE("captures come from every match") {
  const std::vector<std::vector<std::string>> expected{{"1", "2"}, {"30", "4"}};
  CHECK(Pattern(R"(re:v(\d+)\.(\d+))").captures("v1.2 and v30.4") == expected);
}

TEST_CASE("a glob's endings never change what it matches") {
  const std::pair<const char*, const char*> pieces[] = {{"a", "a"},
                                                        {"b", "b"},
                                                        {"/", "/"},
                                                        {"a*", "a[^/]*"},
                                                        {"?", "[^/]"},
                                                        {"a**a", "a.*a"},
                                                        {"{a,b/}", "(a|b/)"},
                                                        {"{,a*}", "(|a[^/]*)"},
                                                        {"{a{a,b},b}", "(a(a|b)|b)"}};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 500; ++round) {
    std::string glob = round % 2 == 0 ? "**/*" : "";
    std::string regex = round % 2 == 0 ? "re:^.*" : "re:^";
    for (int i = 0; i < round % 5; ++i) {
      const auto& [as_glob, as_regex] = pieces[random() % std::size(pieces)];
      glob += as_glob;
      regex += as_regex;
    }
    const Pattern ours(glob, GlobMode::path);
    const Pattern reference(regex + "$");
    for (int trial = 0; trial < 40; ++trial) {
      std::string value;
      for (int i = 0; i < trial % 7; ++i) value += "ab/"[random() % 3];
      REQUIRE_MESSAGE(ours.matches(value) == reference.matches(value), glob, " on ", value);
    }
  }
}

TEST_CASE("the needle never hides a match") {
  const std::vector<std::string> parts{"a", "b",     "ab",  "*",   "?",    "+",   "|",   "(",     ")",    "(?i)",
                                       ".", "{0,2}", "{2}", "[a]", "[]a]", "\\.", "\\d", "\\x61", "[^b]", "{"};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): reproducible on purpose
  for (int round = 0; round < 3000; ++round) {
    std::string regex;
    for (int i = 0; i < 5; ++i) regex += parts[random() % parts.size()];
    try {
      const Pattern plain("re:" + regex);
      const Pattern grouped("re:(?:" + regex + ")");  // nothing inside a group is a needle
      for (int i = 0; i < 20; ++i) {
        std::string value;
        for (int j = 0; j < 5; ++j) value += "aabAB.1{"[random() % 8];
        REQUIRE_MESSAGE(plain.matches(value) == grouped.matches(value), regex, " on ", value);
      }
    } catch (const Error& error) {
      CHECK(error.kind() == ErrorKind::usage);
    }
  }
}

}  // namespace wheelgate
