#include "base/needles.h"

#include <algorithm>
#include <random>

#include <doctest/doctest.h>

using namespace wheelgate;

TEST_CASE("a set of needles finds what a search for each finds") {
  std::mt19937 random(4);  // NOLINT(bugprone-random-generator-seed)
  const auto word = [&](size_t length) {
    std::string letters(length, ' ');
    for (char& letter : letters) letter = "abc\xFF"[random() % 4];
    return letters;
  };
  for (int round = 0; round < 1000; ++round) {
    std::vector<std::string> needles(random() % 20);
    for (std::string& needle : needles) needle = word(2 + random() % 12);
    const std::string text = word(random() % 20) + (needles.empty() || round % 2 == 0 ? "" : needles[0]);
    size_t expected = std::string::npos;
    for (const std::string& needle : needles) {
      if (text.contains(needle))
        expected = std::min(expected, text.find(needle) + std::min<size_t>(needle.size(), 8) - 1);
    }
    CHECK(NeedleSet(needles).find(text) == expected);
  }
}
