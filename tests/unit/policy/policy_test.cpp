#include "policy/policy.h"

#include <doctest/doctest.h>

#include "base/text.h"
#include "made_package.h"

namespace wheelgate {

namespace {

// The message with which a rule is refused; empty if it is taken.
std::string refusal_of(std::string_view toml) {
  try {
    parse_rule("mine", parse_toml(toml, "mine.toml"), default_policy().facts);
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

TEST_CASE("a rule is checked against the facts") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"fact = 'export'\nforbid = ['a*']", ""},
      {"fact = 'exports'\nforbid = ['a*']", "exports"},
      {"fact = 'export'\nforbids = ['a*']", "forbids"},
      {"fact = 'export'\nforbid = ['re:(']", "mine.toml:2"},
      {"fact = 'export'\nforbid = ['a*']\nwhere.binding = 'weak'", ""},
      {"fact = 'soname'\nforbid = ['a*']\nwhere.binding = 'weak'", "binding"},
      {"fact = 'file-size'\nmax = '1 MiB'", ""},
      {"fact = 'file-size'\nmax = '1 mile'", "1 mile"}};
  for (const auto& [toml, word] : cases) {
    const std::string refusal = refusal_of(toml);
    INFO(toml, "\n", refusal);
    CHECK(refusal.empty() == word.empty());
    CHECK(refusal.contains(word));
  }
}

}  // namespace wheelgate
