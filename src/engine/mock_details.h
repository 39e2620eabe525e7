#pragma once

// The parts of a made-up package that no fact shows as they are.

#include <algorithm>
#include "base/tree.h"
#include "model/package.h"

namespace wheelgate {

// The position of `word`, written at `node`, among `words`; the first if it is empty.
template <typename Enum>
Enum choose(const Tree& node, std::string_view word, const std::vector<std::string>& words) {
  if (word.empty()) return {};
  expect_one_of(node, "value", word, words);
  return static_cast<Enum>(std::ranges::find(words, word) - words.begin());
}

// Applies one table of a test's `headers`.
void set_headers(const Tree& table, Binary& binary);

// One table of a test's `flaws`.
Flaw mock_flaw(const Tree& table);

// Adds an entry of `distributions`, with its METADATA as a member.
void add_distribution(const Tree& table, Package& package);

}  // namespace wheelgate
