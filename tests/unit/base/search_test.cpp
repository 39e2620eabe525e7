#include "base/search.h"

#include <random>
#include <string>

#include <doctest/doctest.h>

using namespace wheelgate;

TEST_CASE("find_needle agrees with the standard library") {
  std::mt19937 random(7);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto letters = [&](size_t count) {
    std::string result(count, '\0');
    for (char& c : result) c = "ab\0\xff"[random() % 4];
    return result;
  };
  for (int round = 0; round < 5000; ++round) {
    const std::string needle = letters(random() % (round % 10 == 0 ? 100 : 6));
    std::string text = std::string(random() % 200, '.') + letters(random() % 200);
    if (round % 2 == 0) text.insert(random() % (text.size() + 1), needle);
    REQUIRE(find_needle(text, needle) == text.find(needle));
  }
}
